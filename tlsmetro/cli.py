"""The ``tlsmetro`` command. Each subcommand is a module with ``configure`` and ``run``."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import NoReturn

COMMANDS = {
    "lab": (".course.lab", "unpack the course into a folder and open it in JupyterLab"),
    "export": (".course.export", "write handouts, solved notebooks, nbgrader sources or slides"),
    "gallery": (".course.gallery", "show the explorers, without code, in a browser"),
    "fit": (".course.fit", "estimate a frequency or a temperature from a file of counts"),
    "verify": (".course.ledger.command", "check the printed formulas of the two papers"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Bad input gets one line on stderr."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in COMMANDS:
        parser = Parser(prog="tlsmetro", description="Estimation with two-level systems.")
        parser.add_argument("--version", action="version", version=metadata.version("tlsmetro"))
        commands = parser.add_subparsers(title="commands", metavar="COMMAND")
        for name, (_, summary) in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words)
        parser.print_help()
        return 0
    module, summary = COMMANDS[words[0]]
    command = import_module(module, __package__)  # only this one, for a quick start
    parser = Parser(prog=f"tlsmetro {words[0]}", description=summary)
    command.configure(parser)
    if parser.get_default("forwarded") is None:
        args = parser.parse_intermixed_args(words[1:])
    else:
        args, rest = parser.parse_known_args(words[1:])
        args.forwarded = rest
    try:
        return command.run(args)
    except (ValueError, OSError) as error:
        print(f"{parser.prog}: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
