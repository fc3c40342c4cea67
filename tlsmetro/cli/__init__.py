"""The ``tlsmetro`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import re
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import NoReturn

COMMANDS = {
    "lab": "unpack the course into a folder and open it in JupyterLab",
    "export": "write handouts, solved notebooks, nbgrader sources or slides",
    "gallery": "show the explorers, without code, in a browser",
    "fit": "estimate a frequency, a decay time or a temperature from a file of data",
    "verify": "check the printed formulas of the two papers",
}
BAD_INPUT, INTERRUPTED = 2, 130  # exit statuses


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Bad input gets one line on stderr."""
    top = Parser(prog="tlsmetro", description="Estimation with two-level systems.")
    top.add_argument("--version", action="version", version=metadata.version("tlsmetro"))
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    name, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name not in COMMANDS:
        top.parse_args([name])  # answers --help or --version, or refuses, and exits
    parser, command = commands.choices[name], import_module(f".{name}", __package__)
    command.configure(parser)  # only this one, for a quick start
    # A leading space keeps a value such as -5MHz from passing for an option.
    args, unknown = parser.parse_known_intermixed_args(
        [re.sub(r"^(?=-\.?\d)", " ", word) for word in words]
    )
    if unknown and "forwarded" not in args:  # a command asks for these by giving it a default
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    args.forwarded = unknown
    try:
        return command.run(args) or 0
    except (ValueError, OSError) as error:
        print(f"{parser.prog}:", *str(error).split(), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
