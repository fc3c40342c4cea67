"""Re-execute notebooks in place, so that only real changes show in a diff.

uv run python scripts/refresh.py [NOTEBOOK ...]
"""

import argparse
import hashlib
from collections import Counter
from pathlib import Path

import nbformat

from tlsmetro.course import lessons

FOLDS = {"hint": "Hint", "solution": "Worked solution", "answer": "Answer"}
KEPT = ("tags", "wrong", "slideshow")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def normalise(notebook):
    """Fold hints and solutions, collapse checks, derive cell ids and drop stray metadata."""
    own = {key: value for key, value in notebook.metadata.items() if key == "tlsmetro"}
    notebook.metadata = nbformat.from_dict(METADATA | own)
    notebook.nbformat_minor = 5
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    seen = Counter()
    for cell in notebook.cells:
        role, source = lessons.role(cell), cell.source.strip()
        cell.metadata = {key: cell.metadata[key] for key in KEPT if cell.metadata.get(key)}
        if role in FOLDS and not source.startswith("<details"):
            source = f"<details>\n<summary>{FOLDS[role]}</summary>\n\n{source}\n\n</details>"
        if role == "check":
            cell.metadata["jupyter"] = {"source_hidden": True}
            if not source.startswith(lessons.CHECK_HEADING):
                source = f"{lessons.CHECK_HEADING}\n{source}"
        seen[source] += 1
        cell.source = source
        cell.id = hashlib.sha256(f"{seen[source]} {source}".encode()).hexdigest()[:8]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, every lesson")
    for path in parser.parse_args().notebooks or lessons.paths():
        print(path.name, flush=True)
        notebook = lessons.read(path)
        normalise(notebook)
        try:
            lessons.execute(notebook, path.parent)
        except ValueError as error:
            raise SystemExit(f"{error.__cause__}\n{path} is unchanged.") from None
        normalise(notebook)
        nbformat.write(notebook, path)


if __name__ == "__main__":
    main()
