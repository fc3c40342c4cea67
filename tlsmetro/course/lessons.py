"""Find, read and execute the lessons, and locate the exercises in them."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from .._progress import progress
from .server import strip_views

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the notebooks inside the package; a checkout has them beside it.
FOLDER = PACKAGE / "notebooks" if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent / "notebooks"
ROLES = ("exercise", "gap", "check", "hint", "solution", "answer", "setup")
PYTHON_BLOCK = re.compile(r"(?ims)^ *(`{3,}|~{3,}) *i?py(?:thon3?)?\s*?\n(.*?)\s*^ *\1")


def paths(folder: Path | None = None) -> list[Path]:
    return sorted((folder or FOLDER).glob("[!.]*.ipynb"))


def find(name: str, nearby: Sequence[Path] = ()) -> list[Path]:
    """The notebooks meant by a file or folder, or by a lesson's number or part of its name.

    One of the notebooks `nearby` is preferred to the installed lesson.
    """
    given = Path(name).expanduser()
    if given.suffix.lower() == ".ipynb":
        if not given.is_file():
            raise ValueError(f"there is no file {given.resolve()}: give a notebook's path")
        return [given]
    for choice in (nearby, paths()):
        found = [path for path in choice if label(path) in (name.zfill(2), name.upper())]
        if not found and (own := paths(given)):
            return own
        if len(name) > 2:  # A number is no part of a name.
            found = found or [path for path in choice if name.lower() in path.stem.lower()]
        if len(found) > 1:
            raise ValueError(f"{name!r} is ambiguous: give one of {', '.join(map(str, found))}")
        if found:
            return found
    known = ", ".join(map(label, paths()))
    raise ValueError(f"no lesson {name!r}: give one of {known}, or the path of a notebook")


def label(path: Path) -> str:
    """A lesson's number or letter, with which its name begins."""
    return re.split(r"[\W_]", path.name)[0]


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a notebook: give a file saved by JupyterLab") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(f"cannot write {path} ({reason}): choose another folder") from None


def write(path: Path, content: bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def role(cell: NotebookNode) -> str | None:
    """The part that a cell plays in the exercises, which its tags alone decide."""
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
        blocks = PYTHON_BLOCK.findall(self.solution.source)
        if not blocks:
            raise ValueError(f"add a ```python block to the solution of {self.gap.source!r:.60}")
        return textwrap.dedent(blocks[-1][1])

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
                "an exercise needs cells tagged gap, check and solution, in that order "
                "(tag a solution without a gap `answer`): "
                f"see the cell {group[0].source!r:.60}"
            )
        yield Exercise(*group)


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in a fresh kernel of this Python, and keep explorers as pictures."""
    import zmq
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, DeadKernelError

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
    quiet = os.environ | {"TQDM_DISABLE": "1"}  # The kernel's own bars would be saved.
    with client.setup_kernel(cleanup_kc=True, env=quiet):
        for index, cell in enumerate(progress(notebook.cells, "cell")):
            advice = f"fix the cell {cell.source!r:.160}, which"
            try:
                client.execute_cell(cell, index)
            except CellExecutionError as error:
                raise ValueError(f"{advice} raised {error.ename}: {error.evalue}") from error
            except DeadKernelError:
                raise ValueError(f"{advice} stopped the kernel") from None
    strip_views(notebook)
