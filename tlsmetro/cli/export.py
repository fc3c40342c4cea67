"""``tlsmetro export``: generate teaching material from the lessons."""

import importlib.util
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..course import lessons
from . import lab

LAYOUTS = {
    "handouts": "{0}.ipynb",
    "solved": "{0}.ipynb",
    "editable": "{0}.ipynb",
    "nbgrader": "source/{0}/{0}.ipynb",
    "slides": "{0}.slides.html",
}
# A gap keeps its own scaffold, so nbgrader's usual `raise NotImplementedError` is not wanted.
NBGRADER_CONFIG = b"""c = get_config()
c.CourseDirectory.course_id = "tlsmetro"
c.ClearSolutions.code_stub = {"python": "# Complete the code above."}
c.ExecutePreprocessor.timeout = 300
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", choices=LAYOUTS, help="what to write")
    parser.add_argument(
        "lessons",
        nargs="*",
        default=[],
        metavar="LESSON",
        help="a number such as 2, a name, or your own notebook or folder (default: every lesson)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="where to write (default: export/KIND)"
    )
    parser.add_argument("--force", action="store_true", help="overwrite existing files")


def plan(args: Namespace, folder: Path) -> dict[Path, Path]:
    """The file to write for each source, refusing before any work is done."""
    nearby = lessons.paths(Path())
    sources = [path for name in args.lessons for path in lessons.find(name, nearby)]
    if not sources:  # every lesson, and in a copy of the course that means the copy's
        copied = any(Path(path.name).exists() for path in lessons.paths())
        sources = nearby if copied else lessons.paths()
    targets = {path.resolve(): folder / LAYOUTS[args.kind].format(path.stem) for path in sources}
    if len(set(targets.values())) < len(targets):
        raise ValueError("two of these notebooks have the same name: export them separately")
    for target in targets.values():
        if target.resolve() in {*targets, *lessons.paths()}:
            raise ValueError(f"{target} is a source notebook: choose another folder with --output")
        if target.suffix == ".ipynb" and target.exists() and target.with_name(lab.RECORD).exists():
            raise ValueError(f"{target} is your working copy: choose another folder with --output")
        if target.exists() and not args.force:
            raise ValueError(f"{target} exists: add --force, or choose a folder with --output")
    return targets


def run(args: Namespace) -> None:
    from ..course import editions

    folder = (args.output or Path("export", args.kind)).expanduser()
    targets = plan(args, folder)
    with lessons.writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    # nbgrader hands out each lesson alone, so none of its links to the others can stay.
    links = {} if args.kind == "nbgrader" else {s: t.name for s, t in targets.items()}
    for i, (source, target) in enumerate(targets.items(), 1):
        print(f"[{i}/{len(targets)}] {target}, from {source}", flush=True)
        try:
            content, left_out = editions.make(args.kind, source, links)
        except ValueError as error:
            raise ValueError(f"{source.name}: {error}") from None
        lessons.write(target, content.encode())
        if left_out:
            print(f"    Left out: {'; '.join(dict.fromkeys(left_out))}.")
    if args.kind == "nbgrader":
        if not (folder / "nbgrader_config.py").exists():
            lessons.write(folder / "nbgrader_config.py", NBGRADER_CONFIG)
        if importlib.util.find_spec("nbgrader") is None:
            print("To release and grade these, install nbgrader: pip install nbgrader")
