"""``tlsmetro lab``: unpack the course and open it, leaving every existing file as it is."""

import hashlib
import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..course import lessons

RECORD = ".tlsmetro.json"  # which version of each file was unpacked
HIDDEN = r"(^|/)(\.|__)"  # checkpoints and caches
FORWARDED = "--(allow-root|no-browser|debug|.+=.*)"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("tlsmetro-course"),
        metavar="DIR",
        help="where your copy of the lessons lives (default: tlsmetro-course)",
    )
    parser.add_argument("--no-launch", action="store_true", help="only unpack")
    parser.add_argument("--port", type=int, help="the port for JupyterLab")
    parser.add_argument("--ip", help="the address for JupyterLab")
    parser.epilog = "--no-browser, --debug and any --option=value go to JupyterLab."
    parser.set_defaults(forwarded=[])


def unpack(folder: Path) -> tuple[list[str], list[str]]:
    """Copy the files that `folder` lacks. Return their names, and those with a newer version."""
    record = folder / RECORD
    try:
        before = dict(json.loads(record.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        before = {}  # no record, or a damaged one
    versions, added, newer = dict(before), [], []
    for source in sorted(lessons.FOLDER.rglob("*")):
        name = source.relative_to(lessons.FOLDER).as_posix()
        if source.is_dir() or re.search(HIDDEN, name):
            continue
        target, content = folder / name, source.read_bytes()
        version = hashlib.sha256(content).hexdigest()
        if not target.exists():
            lessons.write(target, content)
            added.append(name)
        if target.read_bytes() == content:
            versions[name] = version
        elif versions.get(name) != version:
            newer.append(name)
    if versions != before:
        lessons.write(record, json.dumps(versions, indent=1).encode())
    return added, newer


def run(args: Namespace) -> None:
    for word in args.forwarded:
        if not re.fullmatch(FORWARDED, word):
            raise ValueError(f"unknown argument {word}: write JupyterLab's as --option=value")
    if not 0 <= (args.port or 0) <= 65535:
        raise ValueError(f"--port must be from 0 to 65535, got {args.port}")
    folder = args.folder.expanduser().resolve()
    added, newer = unpack(folder)
    count = sum(name.endswith(".ipynb") for name in added)
    print(f"Lessons unpacked into {folder}: {count}." if added else f"Your course is in {folder}.")
    if newer:
        print("These have newer versions, and your copies were kept:", *newer, sep="\n  ")
        print("To get one, rename your copy and run this command again.")
    if not args.no_launch:
        from jupyterlab.labapp import LabApp

        options = {
            "ServerApp.root_dir": folder,
            "LabApp.default_url": f"/lab/tree/{lessons.paths()[0].name}",
            "ServerApp.allow_root": True,  # as in a container; the token still guards it
            "ip": args.ip,
            "port": args.port,
        }
        given = [f"--{name}={value}" for name, value in options.items() if value is not None]
        LabApp.launch_instance(given + args.forwarded)
