"""Fit a file of counts: a Ramsey fringe, a Rabi line or a thermal population."""

import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # or -5MHz passes for an option
    add = parser.add_argument
    add("kind", choices=["ramsey", "rabi", "thermal"], help="the experiment")
    add("file", type=Path, metavar="FILE", help="CSV, TSV or xlsx, such as delay_ns,counts,shots")
    add("--range", nargs=2, metavar=("LOW", "HIGH"), help="where to search, such as 0 10MHz")
    add("--drive", metavar="F", help="ramsey: the drive, such as 5GHz, to locate the qubit")
    add("--frequency", metavar="F", help="thermal: the qubit's frequency, such as 5GHz")
    for name, state in ("positive", "a click from ground"), ("negative", "none from excited"):
        add(f"--false-{name}", type=float, default=0, metavar="P", help=f"probability of {state}")
    add("--plot", type=Path, metavar="FILE", help="save data, fit and residuals as PNG, SVG or PDF")
    add("--json", action="store_true", help="print JSON, in Hz and kelvin")


def run(args: Namespace) -> int:
    from ..laboratory.fitting import fit

    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise ValueError(f"--plot must end in .png, .svg, .pdf or .jpg, got {args.plot.name!r}")
    if args.plot and args.plot.exists() and args.plot.samefile(args.file):
        raise ValueError("--plot names the data file, which it would overwrite")
    options = ("range", "drive", "frequency", "false_positive", "false_negative")
    result = fit(args.kind, args.file, **{name: getattr(args, name) for name in options})
    if args.plot:
        from ..plot.fits import fit_figure

        fit_figure(result, title=args.file.name).savefig(args.plot, dpi=150)
    print(json.dumps(result.as_dict(), indent=2, allow_nan=False) if args.json else result)
    return 0
