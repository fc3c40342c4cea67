"""``tlsmetro verify``: print the ledger, and fail if a verdict is not the expected one."""

import re
from argparse import ArgumentParser, Namespace

from ..course import ledger

PAPERS = {
    "rabi": "The Rabi paper: Law and Bernad, arXiv:2411.10199v2",
    "thermometry": "The thermometry paper: Boeyens, Seah and Nimmrichter, arXiv:2108.07025",
}
KEY = """\
proved, numerical: by exact algebra; by agreement to 40 digits, which is no proof.
checked: holds in the example computed, in double precision.
corrected: has a slip. The right formula or statement follows the printed one.
conditional: true under the condition given, which the paper may well intend.
[reconstructed]: rests on our reconstruction of a formula, and is never the authors' error.
(9?): an equation number that we inferred."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "numbers",
        nargs="*",
        metavar="NUMBER",
        help="look up an equation (65), a range (55-62) or a figure (fig3), with its formulas",
    )
    parser.add_argument("--paper", type=str.lower, choices=PAPERS)


def run(args: Namespace) -> int:
    # The shell splits "Fig. 3" and "Eq. 65" in two.
    numbers = re.findall(r"(?i)(?:[a-z]+\.? )?[^\s,]+", " ".join(args.numbers))
    if numbers:
        reports = [ledger.lookup(number, args.paper) for number in numbers]
        print(*reports, sep="\n\n")
    else:
        papers = [args.paper] if args.paper else PAPERS
        report = ledger.run(entry for entry in ledger.ENTRIES if entry.paper.lower() in papers)
        print(*map(PAPERS.get, papers), report, KEY, report.summary(), sep="\n\n")
        reports = [report]
    return 0 if all(result.as_expected for report in reports for result in report) else 1
