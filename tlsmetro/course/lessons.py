"""Find, read and execute the lessons, and locate the exercises in them."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from .server import strip_views

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the notebooks inside the package; a checkout has them beside it.
FOLDER = PACKAGE / "notebooks" if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent / "notebooks"
ROLES = ("exercise", "gap", "check", "hint", "solution", "answer")


def paths(folder: Path = FOLDER) -> list[Path]:
    return sorted(folder.glob("*.ipynb"))


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def role(cell: NotebookNode) -> str | None:
    """The part that a cell plays in an exercise, from its tags."""
    return next((tag for tag in cell.metadata.get("tags", []) if tag in ROLES), None)


@dataclass
class Exercise:
    """The cells of one exercise that hold code."""

    gap: NotebookNode
    check: NotebookNode
    solution: NotebookNode

    @property
    def code(self) -> str:
        """The solution's last Python block, which stands in for the whole gap cell."""
        blocks = re.findall(r"^```python\n(.*?)\n```", self.solution.source, re.M | re.S)
        if not blocks:
            raise ValueError(f"add a ```python block to the solution of {self.gap.source!r:.60}")
        return blocks[-1]

    @property
    def strict_check(self) -> str:
        """The check, as code that raises unless the answer is right."""
        body = textwrap.indent(self.check.source, "    ")
        return f"import tlsmetro as tm\n\nwith tm.check.strict():\n{body}"


def exercises(notebook: NotebookNode) -> Iterator[Exercise]:
    cells = [cell for cell in notebook.cells if role(cell) in ("gap", "check", "solution")]
    for start in range(0, len(cells), 3):
        group = cells[start : start + 3]
        if [role(cell) for cell in group] != ["gap", "check", "solution"]:
            raise ValueError(
                "an exercise needs cells tagged gap, check and solution, in that order: "
                f"see the cell {group[0].source!r:.60}"
            )
        yield Exercise(*group)


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in a fresh kernel of this Python, and keep explorers as pictures."""
    import zmq
    from nbclient import NotebookClient

    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    )
    client.km = client.create_kernel_manager()
    client.km.kernel_spec_manager.kernel_dirs = []  # ignore a user's own kernel named python3
    if client.km.has_trait("transport_encryption") and zmq.has("curve"):
        client.km.transport_encryption = "auto"
    client.execute(cleanup_kc=True)
    strip_views(notebook)
