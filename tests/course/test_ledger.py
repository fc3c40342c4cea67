from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

import tlsmetro as tm
from tlsmetro import _progress
from tlsmetro.cli import main
from tlsmetro.course import ledger, lessons
from tlsmetro.course.ledger import rabi
from tlsmetro.course.ledger.entry import DOMAIN, Entry
from tlsmetro.symbolic import definitions, t


@pytest.fixture(scope="module")
def report():
    return ledger.run(ledger.ENTRIES)


def test_every_verdict_is_the_expected_one(report):
    assert ledger.Report(result for result in report if not result.as_expected) == []


def test_every_refutation_has_a_counterexample_and_says_what_is_right(report):
    for result in report:
        if result.status == "false":
            assert result.evidence and result.entry.note


@pytest.mark.parametrize(
    ("statement", "figures"),
    [
        ("SLD is diagonal", "0.356006 0.341"),
        ("uniform prior with I = 0", "0.458 0.936"),
        ("solves p = k/N", "0.7081 53%"),
        ("proper on the paper's interval", "5.601"),
        ("largest ω²F", "0.2511 0.4052"),
        ("The two boxes", "114 17; 1.25 126"),
        ("do not change with α", "0.002355 0.000492"),
        ("one Gaussian", "0.463 1.537 0.288"),
        ("several MAP estimates", "16 3.97535"),
        ("at most N bits", "608"),
        ("confidence interval", "88.4% 84.9%"),
        ("90% error is invariant", "10.4 2.82"),
        ("widens the detectable range", "33.99 29.09"),
        ("peak information", "0.668 0.104 0.011"),
        ("beat the median", "1.980 0.575"),
        ("credible range", "5.872 1.221"),
        ("amplify the errors", "1.072 1.971"),
        ("information gain", "0.126 0.311"),
    ],
)
def test_each_entry_gives_the_independently_computed_figures(report, statement, figures):
    (result,) = [result for result in report if statement in result.entry.statement]
    assert [figure for figure in figures.split() if figure not in result.evidence] == []


def test_no_formula_is_both_proved_and_corrected(report):
    def touched(*labels):
        results = [r for r in report if r.label in labels and r.formulas]
        return [(r.entry.paper, n) for r in results for n in r.entry.equations]

    corrected = touched("corrected")
    assert len(corrected) == len(set(corrected)), "one slip is one correction"
    assert not set(corrected) & set(touched("proved", "numerical"))


def test_the_later_steps_of_the_appendix_follow_from_its_first_two():
    steps = {number: step.subs(definitions) for number, step in rabi.appendix(1).items()}
    for zero, one in [(steps["(59)"], steps["(60)"]), (steps["(4), (61)"], steps["(5), (62)"])]:
        solution = {rabi.c0: zero, rabi.c1: one, rabi.rate: zero.diff(t)}
        rates = {"(55)": zero.diff(t), "(56)": one.diff(t), "(57)": zero.diff(t, 2)}
        for number, rate in rates.items():
            assert tm.verify(steps[number].xreplace(solution), rate, DOMAIN), number
    assert tm.verify(steps["(65)"], zero * one.conjugate(), DOMAIN)


def test_a_wrong_formula_is_marked_and_stands_beside_the_right_one():
    report = ledger.lookup(5, "Rabi")
    printed, right = (rabi.appendix(sign)["(5), (62)"] for sign in (1, -1))
    page = report._repr_html_()
    for label, formula in [("as printed (wrong): ", printed), ("corrected: ", right)]:
        assert any(label in p and sp.latex(formula) in p for p in page.split("<p "))
        assert f"{label}c_1 = {formula}" in " ".join(str(report).split())


def test_a_wrong_correction_is_unexpected(monkeypatch):
    steps = rabi.appendix
    monkeypatch.setattr(rabi, "appendix", lambda sign: steps(sign) | {"(55)": steps(1)["(55)"]})
    (result,) = ledger.lookup(55)
    assert not result.as_expected and "(55)" in result.evidence


@pytest.mark.parametrize(
    ("number", "paper", "places"),
    [
        (80, None, ["(12), (78)-(81)"]),
        ("Eq. (80)", "rabi", ["(12), (78)-(81)"]),
        (np.int64(19), "Rabi", ["(19)", "After (19)"]),
        ("18-19", "Rabi", ["(18)", "(19)", "After (19)"]),
        ("Fig. 2b", "thermometry", ["Fig. 2a", "Fig. 2b"]),
        (12, None, ["(12), (78)-(81)", "(12)"]),
        (37, None, []),
    ],
)
def test_a_look_up_finds_every_entry_that_touches_the_number(number, paper, places):
    assert [result.entry.where for result in ledger.lookup(number, paper)] == places


def test_a_look_up_checks_no_other_entry_and_shows_a_bar_when_slow(monkeypatch, capsys):
    checked, run = [], Entry.run
    monkeypatch.setattr(Entry, "run", lambda entry: checked.append(entry.where) or run(entry))
    monkeypatch.setattr(_progress, "PATIENCE", -1)
    ledger.lookup(19, "Rabi")
    assert checked == ["(19)", "After (19)"] and "1/2" in capsys.readouterr().err


@pytest.mark.parametrize("number", [84, 0, "sixty", 5.5, "Fig. 99", "9-3"])
def test_a_look_up_of_nothing_is_refused(number):
    with pytest.raises(ValueError, match="no entry touches|give a number"):
        ledger.lookup(number)


def test_the_command_looks_up_equations_and_figures(capsys):
    assert main(["verify", "--paper", "rabi", "(29)", "Fig.", "6", "37"]) == 0
    page = capsys.readouterr().out
    for expected in ("p = 4*b**2*sin(q*t/2)**2/q**2", "definitions", "Fig. 6", "lesson 06"):
        assert expected in page
    assert main(["verify", "99"]) == 2


def test_conditions_quoted_in_the_notes():
    low, high = tm.detectable_range(tm.Thermometer(gamma_tau=[0.21, np.inf, 0.23]), 200)
    assert (np.diff(high / low) < 0).all()
    assert [tm.detectable_range(tm.Thermometer(), n).empty for n in (3, 4)] == [True, False]
    table = tm.outcomes(tm.Thermometer(), tm.Jeffreys(tm.Thermometer(), support=(0.1, 10)), 200)
    assert tm.rms_deviation(table, "median", 5) < tm.rms_deviation(table, "relative_mean", 5)


def test_the_gap_closes_at_another_drive_too():
    model, x = tm.Rabi(b0=2), 2.86119023
    assert [round(float(f(x)), 6) for f in (model.cfi, model.qfi)] == [0.287446] * 2


def test_every_equation_of_the_rabi_paper_is_checked_or_a_definition():
    checked = {n for entry in ledger.ENTRIES if entry.paper == "Rabi" for n in entry.equations}
    assert checked | set(ledger.DEFINITIONS) == set(range(1, 84))


def test_a_reconstruction_is_never_an_erratum(report):
    for result in report:
        if result.entry.reconstructed:
            assert result.label != "corrected" and "[reconstructed]" in str(ledger.Report([result]))


def test_entries_name_real_lessons():
    numbers = {entry.lesson for entry in ledger.ENTRIES} | set(ledger.DEFINITIONS.values())
    assert {f"{n:02}" for n in numbers} <= set(map(lessons.label, lessons.paths()))


def test_a_terminal_gets_ascii_and_a_notebook_gets_mathematics(report):
    assert str(report).isascii()
    page = report._repr_html_()
    assert "ω₀" in page and "E<sub>RMS</sub>" in page and "omega_0" not in page


def test_the_command_fails_when_a_printed_formula_is_broken(monkeypatch, capsys):
    monkeypatch.setattr(ledger, "ENTRIES", [e for e in ledger.ENTRIES if 29 in e.equations])
    assert main(["verify"]) == 0
    monkeypatch.setattr(rabi, "SIN", rabi.SIN * (1 + sp.Rational(1, 10**20)))
    assert main(["verify", "--paper", "Rabi"]) == 1
    assert "UNEXPECTED: false" in capsys.readouterr().out


def test_a_slip_that_stops_failing_is_unexpected_too():
    entry = replace(ledger.ENTRIES[0], expected="corrected", statement="a < b")
    report = ledger.run([entry])
    assert not report[0].as_expected
    assert "a &lt; b" in report._repr_html_() and "01_rabi_solution.ipynb" in report._repr_html_()
