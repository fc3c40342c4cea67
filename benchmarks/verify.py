"""Score `tm.verify`, `simplify(a - b) == 0` and `Expr.equals` on a corpus of identities.

    python benchmarks/verify.py [CORPUS] [--every N] [--alone]

The head of tests/verification/corpus.txt describes the format. Each identity and each wrong twin
is one case. The rivals have no time limit of their own, so they get that of `verify`.
"""

import argparse
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.cache import clear_cache

CORPUS = Path(__file__).parents[1] / "tests" / "verification" / "corpus.txt"
SAMPLE = 4  # By default every 4th identity of our own corpus is taken, and all of any other.


class Case(NamedTuple):
    line: int
    claim: Any
    reference: Any
    domain: dict
    true: bool


def read(path: Path = CORPUS, every: int = 1) -> list[Case]:
    """Two cases, a true and a false one, for every n-th identity. The file is run as code."""
    names: dict[str, Any] = {}
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        line = line.partition("#")[0].strip()
        if line.startswith("@"):
            kinds, _, listed = line[1:].partition(":")
            facts = {kind.strip(): True for kind in kinds.split(",") if kind != "complex"}
            make = sp.Function if facts.pop("function", False) else sp.Symbol
            names |= {name: make(name, **facts) for name in listed.split()}
        elif line and not line.startswith("["):
            rows.append((number, line, dict(names)))
    cases = []
    for number, line, known in rows[::every]:
        claim, right, wrong, *domain = (sp.parse_expr(p.strip(), known) for p in line.split(";"))
        stated = dict(*domain)
        cases += [
            Case(number, claim, right, stated, True),
            Case(number, claim, wrong, stated, False),
        ]
    return cases


def by_verify(case: Case) -> bool | None:
    import tlsmetro as tm

    verdict = tm.verify(case.claim, case.reference, case.domain)
    return None if verdict.status == "undecided" else bool(verdict)


def by_simplify(case: Case) -> bool | None:
    difference = sp.simplify(case.claim - case.reference)
    return difference == (sp.zeros(*difference.shape) if difference.is_Matrix else 0)


def by_equals(case: Case) -> bool | None:
    return case.claim.equals(case.reference)


def rival(method: Any) -> Any:
    """`method`, stopped by an alarm after 5 s. A profile hook would slow it unfairly."""
    import signal

    class TooSlow(BaseException):
        pass

    def stop(*_: Any) -> None:
        raise TooSlow

    def limited(case: Case) -> bool | None:
        signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, 5, 0.1)
        try:
            return method(case)
        except (TooSlow, Exception):
            return None
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    return limited


def score(name: str, method: Any, cases: list[Case], listing: bool = False) -> str:
    """A row of the table. With `listing`, print each case that is not decided rightly."""
    tally, times = Counter(), []
    clear_cache()
    for case in cases:
        start = time.process_time()
        answer = method(case)
        times.append(time.process_time() - start)
        outcome = "undecided" if answer is None else "right" if answer == case.true else "wrong"
        tally[outcome] += 1
        if listing and outcome != "right":
            print(f"{outcome}: line {case.line}, {'identity' if case.true else 'twin'}")
    counts = " | ".join(str(tally[outcome]) for outcome in ("right", "wrong", "undecided"))
    return f"| {name} | {counts} | {1000 * statistics.median(times):.0f} | {max(times):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", type=Path, default=CORPUS)
    parser.add_argument("--every", type=int, help="take every n-th identity only")
    parser.add_argument("--alone", action="store_true", help="leave out the rivals")
    options = parser.parse_args()
    cases = read(options.corpus, options.every or (SAMPLE if options.corpus == CORPUS else 1))
    rows = [score("`tm.verify`", by_verify, cases, listing=True)]
    if not options.alone:
        rows.append(score("`simplify(a - b) == 0`", rival(by_simplify), cases))
        rows.append(score("`a.equals(b)`", rival(by_equals), cases))
    print("| Method | Right | Wrong | Undecided | Median, ms | Slowest, s |")
    print("|---|--:|--:|--:|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    main()
