"""``tlsmetro gallery``: every explorer, with its lesson's questions and no code, under Voilà."""

import re
import tempfile
from argparse import ArgumentParser, Namespace
from functools import cache
from inspect import getdoc
from pathlib import Path
from typing import Any

import nbformat

from .. import explore
from ..course import lessons
from ..course.server import LARGEST_MESSAGE

# Voilà's page asks a CDN for icons that it does not need, and a hall may have no network.
SERVER = {
    "headers": {"Content-Security-Policy": "style-src 'self' 'unsafe-inline'"},
    "websocket_max_message_size": LARGEST_MESSAGE,
}
# ipywidgets paints a black arrow on its menus. The browser's own follows the theme.
MENUS = "<style>.widget-dropdown > select {appearance: auto; background-image: none}</style>"


def exhibits() -> dict[str, tuple[str, str]]:
    """A title and a Markdown text for each explorer, from the first lesson that shows it."""
    found: dict[str, tuple[str, str]] = {}
    for path in lessons.paths():
        cells = lessons.read(path).cells
        for before, cell, after in zip(cells, cells[1:], cells[2:], strict=False):
            for name in re.findall(r"(?m)^tm\.explore\.(\w+)\(", cell.source):
                paragraphs = before.source.split("\n\n")
                tasks = [text for text in paragraphs if text.startswith(("1. ", "- "))]
                answer = after.source if lessons.role(after) == "answer" else ""
                title = f"{lessons.label(path)} · {name.replace('_', ' ').capitalize()}"
                if cell.cell_type == "code":
                    found.setdefault(name, (title, f"{(tasks or paragraphs)[-1]}\n\n{answer}"))
    return found | {name: (name, "") for name in explore.__all__ if name not in found}


def view(start: str) -> Any:
    """A menu of the explorers. Each is built when first chosen, and then keeps its position."""
    import ipywidgets as widgets

    shown = exhibits()

    @cache
    def panels(name: str) -> tuple[Any, Any]:
        function, (title, text) = getattr(explore, name), shown[name]
        summary = (getdoc(function) or "").partition("\n\n")[0]
        data = {"text/markdown": f"## {title}\n\n{summary}\n\n{text}"}
        output = {"output_type": "display_data", "data": data, "metadata": {}}
        notes = widgets.Output(outputs=(output,), layout={"flex": "1 1 300px", "max_width": "50em"})
        return function().widget, notes

    options = {title: name for name, (title, _) in shown.items()}
    menu = widgets.Dropdown(options=options, value=start, description="Explorer")
    stage = widgets.Box(panels(start), layout={"flex_flow": "row wrap", "grid_gap": "0 24px"})
    menu.observe(lambda change: setattr(stage, "children", panels(change.new)), "value")
    return widgets.VBox([menu, stage, widgets.HTML(MENUS)])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "explorer",
        nargs="?",
        default="hunt",
        choices=explore.__all__,
        metavar="EXPLORER",
        help="the one to open first: %(choices)s",
    )
    parser.add_argument("--port", type=int, default=8866, help="default: %(default)s")
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: Namespace) -> None:
    try:
        from voila.app import Voila
    except ImportError:
        raise ValueError(
            "this needs Voilà: pip install voila, or in a clone uv run --extra gallery"
        ) from None
    if not 0 < args.port < 65536:
        raise ValueError(f"--port must be from 1 to 65535, got {args.port}")
    code = f"from {__name__} import view\nview({args.explorer!r})"
    notebook = lessons.read(lessons.paths()[0])  # for its kernel
    notebook.cells, notebook.metadata.title = [nbformat.v4.new_code_cell(code)], "tlsmetro gallery"
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook, path := Path(folder, "gallery.ipynb"))
        options = ["--Voila.ip=127.0.0.1", f"--port={args.port}", f"--theme={args.theme}"]
        options += ["--no-browser"] * args.no_browser
        Voila.launch_instance([str(path), *options], tornado_settings=SERVER)
