import cProfile
import pickle
import pstats
import random
import re
import runpy
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Abs, I, Piecewise, Rational, cos, exp, log, oo, pi, sin, sqrt

import tlsmetro as tm
from tlsmetro.symbolic import algebra
from tlsmetro.verification import decision, proofs

x, y, v = sp.symbols("x y v", real=True)
z, w = sp.symbols("z w")
a, c = sp.symbols("a c", positive=True)
n = sp.Symbol("n", integer=True, positive=True)
k = sp.Symbol("k", integer=True)
f = sp.Function("f")
ONE = sin(x) ** 2 + cos(x) ** 2
TINY = Rational(1, 10**30)
q = sqrt(x**2 + 4 * a**2)

IDENTITIES = [
    (sin(x + y), sin(x) * cos(y) + cos(x) * sin(y), None),
    (sp.tanh(z / 2), (exp(z) - 1) / (exp(z) + 1), None),
    ((x**3 - 1) / (x - 1), x**2 + x + 1, None),
    (x**2 * sp.sinc(q) / (q + 2 * a), sin(q) - 2 * a * sp.sinc(q), None),
    (sqrt(exp(a) / (1 + exp(a)) ** 2), 1 / (2 * sp.cosh(a / 2)), None),
    (sqrt(1 - cos(x) ** 2), sin(x), {x: (0, pi)}),
    (Abs(1 - a), 1 - a, {a: (0, 1)}),
    (Abs(exp(I * x) + 2) ** 2, 5 + 4 * cos(x), None),
    (log(a**2 * c), 2 * log(a) + log(c), None),
    (sp.Max(x, y), (x + y + Abs(x - y)) / 2, None),
]
OTHER_PROOFS = [
    (sqrt(z**2), z, {z: (0, 10)}),
    (sp.sign(x), 1, {x: sp.Interval.open(0, 1)}),
    (cos(2 * pi * k), 1, None),
    (0.1 * x + x * (1 / 3), 13 * x / 30, None),
    (sp.Derivative(f(x) ** 2, x), 2 * f(x) * f(x).diff(x), None),
    (sp.Integral(exp(-a * x), (x, 0, oo)), 1 / a, None),
    (sp.Sum(k, (k, 1, n)), n * (n + 1) / 2, None),
    (np.eye(2), [[ONE, 0], [0, 1]], None),
    (oo, oo, None),
    (sin(np.pi * x), sin(pi * x), None),
    (x * (0.1 + 0.2) / np.sqrt(2), 3 * x / (10 * sqrt(2)), None),
    (sp.sign(cos(x)) * cos(x), Abs(cos(x)), None),
    (sp.Integral(x * exp(x), x), (x - 1) * exp(x), None),
    (sqrt(a * x - x**2), sqrt(x * (a - x)), None),
]


def box(*centres):
    inside = [(s > m) & (s < m + TINY) for s, m in zip((x, y, v), centres, strict=False)]
    return Piecewise((1, sp.And(*inside)), (0, True))


FALSEHOODS = [
    (sqrt(x**2), x, None),
    (sqrt(x) * sqrt(y), sqrt(x * y), None),
    (log(exp(z)), z, None),
    (log(z * w), log(z) + log(w), None),
    ((z**3) ** Rational(1, 3), z, None),
    (sp.atan(x) + sp.atan(1 / x), pi / 2, None),
    (sp.asin(sin(x)), x, {x: (0, 1.5708)}),
    (exp(-1000 * a - 1000), exp(-1001 * a - 1000), None),
    (ONE * (1 + TINY), 1, None),
    (ONE + TINY**10, 1, None),
    (sp.gamma(a + 1) * (1 + TINY**4), a * sp.gamma(a), None),
    (x + 1e-30, x, None),
    (3.14 * x, pi * x, None),
    (sp.tanh(x), 1, {x: (200, 300)}),
    (ONE + exp(-(10**12) * (x - Rational(3137, 1000)) ** 2), 1, None),
    (box(Rational(37, 7)), 0, None),
    (box(Rational(37, 7), 11, -123), 0, None),
    (Piecewise((1, (x - 37) ** 2 + (y - 11) ** 2 < TINY), (0, True)), 0, None),
    (sp.Min(x, 10**200), x, None),
    (sp.floor(x + TINY), sp.floor(x), None),
    (sp.sign(x), 1, {x: (0, 1)}),
    (cos(pi * n), 1, None),
    (Piecewise((1, sin(1000 * x) > 1 - TINY), (0, True)), 0, None),
    (Piecewise((sp.erfc(x), x < 10**9), (0, True)), sp.erfc(x), None),
    (sp.KroneckerDelta(n, 1234), 0, None),
    (sp.Sum(k, (k, 1, n)), n * (n - 1) / 2, None),
    (sp.Sum(k, (k, 1, n)), n * (n + 1) / 2 + sp.binomial(n, 20), None),
    (exp(pi * sqrt(163)), 262537412640768744, None),
    (ONE + exp(-(10**12) * (log(a) - 1) ** 2), 1, None),
    (sp.re(sqrt(TINY - (cos(x) - x) ** 2)), 0, None),
    (sp.atan(1 / (cos(x) + 1 - TINY)), pi / 2 - sp.atan(cos(x) + 1 - TINY), None),
]


@pytest.mark.parametrize("case", IDENTITIES + OTHER_PROOFS)
def test_true_identities_are_proved(case):
    verdict = tm.verify(*case)
    assert verdict and verdict.status == "proved" and verdict.counterexample is None


@pytest.mark.parametrize(("claim", "reference", "domain"), FALSEHOODS)
def test_falsehoods_get_a_real_counterexample(claim, reference, domain):
    verdict = tm.verify(claim, reference, domain)
    assert not verdict and verdict.status == "false"
    difference = (sp.nsimplify(claim, rational=True) - reference).subs(verdict.counterexample)
    assert abs(difference.doit().evalf(20, maxn=1000, strict=True)) > 0
    for symbol, (low, high) in (domain or {}).items():
        assert low <= float(verdict.counterexample[symbol]) <= high


@pytest.mark.parametrize(
    "case",
    [
        (Piecewise((x, x > 0)), x),
        (n * Piecewise((x, x > 0)), n * x),
        (x / (ONE - 1), 2 * x / (ONE - 1)),
        (log(1 + exp(-x)), 0, {x: (1e4, 1e5)}),
        (ONE + TINY**60, 1),
        (sp.DiracDelta(x - Rational(1, 7)), 0),
        (sp.nan, sp.nan),
        (sp.Integral(x / (1 + x**2), (x, -oo, oo)), 0),
        (sp.Sum((-1) ** k, (k, 0, oo)), Rational(1, 2)),
        (sp.Sum(x**k, (k, 0, oo)), 1 / (1 - x), {x: (-3, 1)}),
        (sp.Limit(sin(1 / x), x, 0), 0),
        (sp.Limit(Abs(x) / x, x, 0, "+-"), 1),
        (sp.sign(x**2 - 2) ** 2, 1),
        (sp.Heaviside(cos(x) - 1), 0, {x: (1, 10)}),
        (sp.Integral(1 / (1 + a * cos(x)), (x, 0, pi)), pi / sqrt(1 - a**2)),
        (ONE + Piecewise((exp(-x), x > 10**9), (0, True)), 1),
        ((ONE - 1) / ((sqrt(a + 1) + 1) * (sqrt(a + 1) - 1) - a), 7),
        (sp.Sum(k, (k, 0, 10**12)), 0),
    ],
)
def test_what_cannot_be_settled_is_undecided(case):
    verdict = tm.verify(*case)
    assert not verdict and verdict.status == "undecided"


def test_a_hidden_kink_in_a_narrow_window_is_found():
    u = cos(x) + 1 - TINY
    verdict = tm.verify(sqrt(sp.expand(u**2)), u)
    assert verdict.status == "false" and u.subs(verdict.counterexample).evalf(60) < 0


def test_an_integral_that_sympy_cannot_do_is_compared_by_quadrature():
    planck = sp.Integral(x**3 / (exp(x) - 1), (x, 0, oo))
    assert tm.verify(planck, pi**4 / 16).status == "false"


BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "verify.py"))
# A claim, its value, and what SymPy 1.14 makes of it.
REPORTED = [
    (sp.Integral(Abs(cos(x)), (x, -pi / 2, pi / 2)), 2, 0),
    (sp.Integral(Abs(sin(x)), (x, 0, 4 * pi)), 8, 4),
    (sp.Integral(Abs(sin(x) * cos(x)), (x, 0, 3 * pi / 2)), Rational(3, 2), Rational(1, 2)),
    (
        sp.Limit(sqrt(a + c - sqrt((a + c) ** 2 - 2 * a * c * (1 - cos(x)))).diff(x), x, 0),
        sqrt(a * c / (2 * (a + c))),
        0,
    ),
]


SECOND = Path(__file__).with_name("second_corpus.txt")
SAMPLE = BENCHMARK["read"](every=41) + BENCHMARK["read"](SECOND, every=33)
SAMPLE += BENCHMARK["read"](SECOND.with_name("third_corpus.txt"), every=24)


@pytest.mark.parametrize("case", SAMPLE, ids=lambda case: case.line)
def test_a_sample_of_the_corpora(case):
    assert BENCHMARK["by_verify"](case) is case.true


@pytest.mark.parametrize(("claim", "right", "by_sympy"), REPORTED)
def test_sympys_wrong_results_are_not_believed(claim, right, by_sympy):
    assert tm.verify(claim, by_sympy).status == "false"
    assert tm.verify(claim, right)


def test_a_model_gets_a_closed_form_only_if_the_numbers_agree():
    assert decision.closed_form(1 + sp.Integral(a * x, (x, 0, 2))) == 1 + 2 * a
    with pytest.raises(ValueError, match="numbers do not confirm"):
        decision.closed_form(a * sp.Integral(Abs(cos(x)), (x, -pi / 3, 0)))


def test_singular_ends_and_waves_mislead_nobody():
    assert tm.verify(sp.Integral(x**-2, (x, -1, 1)), -2).status == "false"
    assert tm.verify(sp.Integral(a**3 / (exp(a * 10**20) - 1), (a, 0, oo)), pi**4 / 15 / 10**80)
    assert not tm.verify(sp.Limit(x * sin(x**2), x, oo), -oo)


BUMP = exp(-((a**2 - 10**6) ** 2))  # at a = 1000
POISSON = exp(-700) * 700**n / sp.factorial(n)


@pytest.mark.parametrize(
    ("claim", "without_the_tail"),
    [
        (sp.Integral(exp(-a) + a * BUMP, (a, 0, oo)), 1),
        (sp.Integral(exp(-a) + exp(-((log(a) - 3000) ** 2)) / a, (a, 0, oo)), 1),
        (sp.Integral(exp(-a) + exp(-((log(a) + 300) ** 2)) / a, (a, 0, oo)), 1),
        (sp.Integral(exp(-a) + exp(-a / 10**100) / 10**100, (a, 0, oo)), 1),
        (sp.Integral(exp(-a) + TINY / (1 + a), (a, 0, oo)), 1),
        (sp.Sum(2**-n + POISSON, (n, 1, oo)), 1),
        (sp.Sum(n**-2 + POISSON, (n, 1, oo)), pi**2 / 6),
        (sp.Sum(exp(-n * TINY) / n ** Rational(11, 10), (n, 1, oo)), sp.zeta(Rational(11, 10))),
        (sp.Limit(a / (a + 10**250), a, oo), oo),
        (sp.Limit(log(a) ** 100 / a ** Rational(1, 100), a, oo), oo),
        (sp.Limit(exp(-a) + exp(-(10**300) / a), a, oo), 0),
    ],
)
def test_what_lies_far_out_in_a_tail_is_not_overlooked(claim, without_the_tail):
    assert not tm.verify(claim, without_the_tail)


@pytest.mark.parametrize("length", [100, 470])
def test_a_long_series_is_not_cut_short(length):
    photons = sp.Sum(n * exp(-n / length), (n, 1, oo))
    assert tm.verify(photons, 1 / (2 * sp.sinh(Rational(1, 2 * length))) ** 2).status != "false"


def test_a_thermal_sum_may_have_any_rate():
    rate = Rational(5, 10**12)
    assert tm.verify(sp.Sum(exp(-rate * k), (k, 0, oo)), 1 / (1 - exp(-rate)))
    assert tm.verify(sp.Sum(exp(-rate * k), (k, 0, oo)), 1 / rate).status == "false"


def test_a_float_of_a_few_digits_more_than_pythons_is_still_rounded():
    rest = sp.Float("9.109e-31") * sp.Float("90000000000000000.0")
    assert tm.verify(sqrt(rest**2 + a**2), rest * sqrt(1 + a**2 / rest**2)).status != "false"


def test_a_plain_symbol_in_the_limits_of_a_sum_is_whole():
    assert tm.verify(sp.Sum(w, (w, 1, z)), z * (z + 1) / 2).status == "proved"


def test_a_second_peak_is_counted():
    assert tm.verify(sp.Integral(exp(-a) + 2 * a * BUMP, (a, 0, oo)), 1 + sqrt(pi))
    assert tm.verify(sp.Sum(2**-n + POISSON, (n, 1, oo)), 2)


def test_a_constant_factor_may_stand_inside_an_integral():
    inside, outside = sp.Integral(-2 * f(x), (x, a, oo)), -2 * sp.Integral(f(x), (x, a, oo))
    assert tm.verify(inside, outside).status == "proved"


def test_a_listed_mistake_may_be_a_formula_though_the_result_is_a_number(capsys):
    tm.check(9 * a**2, 0 * a, mistakes=[(9 * a**2, "That is the square.")])
    tm.check(9, 0 * a, mistakes=[(9 * a**2, "That is the square.")])
    first, second = capsys.readouterr().out.splitlines()
    assert "the square" in first and "too high" in second


def test_a_step_at_a_pole_does_not_count():
    assert tm.verify(sp.atan(x) + sp.atan(1 / x), pi / 2 * sp.sign(x))


@pytest.mark.parametrize(
    ("claim", "reference", "end"),
    [
        (sp.Sum(sin(n * a) / n, (n, 1, oo)), (pi - a) / 2, 2 * pi),
        (sp.Sum((a / 20) ** n, (n, 1, oo)), a / (20 - a), 20),
        (sp.Integral(Abs(sin(x / 4)), (x, 0, a)), 4 - 4 * cos(a / 4), 4 * pi),
        (sp.Integral(exp((a - 30) * x), (x, 0, oo)), 1 / (30 - a), 30),
    ],
)
def test_a_formula_that_holds_only_up_to_some_size(claim, reference, end):
    assert tm.verify(claim, reference).counterexample[a] > end
    assert tm.verify(claim, reference, {a: sp.Interval.open(0, end)})


def test_a_modulus_over_many_periods():
    assert tm.verify(sp.Integral(Abs(sin(x)), (x, 0, 20 * pi)), 40)


def test_a_series_that_diverges_is_not_summed():
    assert tm.verify(sp.Sum(1 / sqrt(n), (n, 1, oo)), sp.zeta(Rational(1, 2))).status == "false"
    assert tm.verify(sp.Sum(x**k, (k, 0, oo)), 1 / (1 - x)).status == "false"


def test_a_false_claim_about_an_undefined_function_names_an_example():
    verdict = tm.verify(f(x + y), f(x) + f(y))
    gap = (verdict.claim - verdict.reference).subs(verdict.counterexample)
    assert verdict.status == "false" and abs(gap.evalf()) > 0


def test_an_expression_equals_itself_in_any_spelling():
    rng = random.Random(0)
    leaves = [x, a, np.pi, np.log(2), 1.054571817e-34, 1e9, 0.1, rng.random(), Rational(1, 3)]

    def grow(depth):
        if not depth:
            return sp.S(rng.choice(leaves))
        u, v = grow(depth - 1), grow(depth - 1)
        return rng.choice([u + v, u * v, u / (1 + v**2), sin(u) * v, Abs(u) + v, exp(-a * u) * x])

    for e in (grow(3) for _ in range(25)):
        assert tm.verify(e, e).status == "proved"
        assert tm.verify(e * ONE, e), e


def test_a_verdict_points_to_the_definitions():
    from tlsmetro.symbolic import b, q, t

    chance = abs(tm.symbolic.amplitudes()[1]) ** 2
    assert "definitions" in tm.verify(4 * b**2 / q**2 * sin(q * t / 2) ** 2, chance).reason
    assert "definitions" not in tm.verify(4 * b**2 / q**2 * sin(q * t) ** 2, chance).reason


@pytest.mark.parametrize("name", ["a$b", "x}", "{x", "50%", "x\\"])
def test_an_odd_name_stays_text(name):
    for odd in sp.Symbol(name, real=True), sp.Function(name)(x):
        bare = re.sub(r"\\.", "", tm.verify(odd, 2 * odd)._repr_latex_()[1:-1])
        assert "$" not in bare and "%" not in bare and bare.count("{") == bare.count("}")


def test_a_verdict_can_be_pickled():
    verdict = tm.verify(2 * x, x)
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_agreement_without_a_proof_is_not_called_one():
    verdict = tm.verify(sp.atan(a) + sp.atan(1 / a), pi / 2)
    assert verdict and verdict.status == "numerical" and "not a proof" in repr(verdict)


def mutants(e):
    """Every expression that differs from `e` by one slip at one place."""
    yield from (-e, e * (1 + TINY), e + TINY)
    swaps = {sin: cos, cos: sin, sp.cosh: sp.sinh, sp.Abs: sp.Id, sp.Add: sp.Mul, log: sp.Id}
    if e.func in swaps:
        yield swaps[e.func](*e.args)
    for i, arg in enumerate(e.args):
        for mutant in mutants(arg):
            yield e.func(*e.args[:i], mutant, *e.args[i + 1 :])


@pytest.mark.parametrize(("claim", "reference", "domain"), IDENTITIES)
def test_no_mutant_passes(claim, reference, domain, monkeypatch):
    monkeypatch.setattr(decision, "diagnose", lambda *_: None)
    symbols = sorted(reference.free_symbols, key=str)
    points = [dict(zip(symbols, p, strict=False)) for p in POINTS]
    tried = 0
    for mutant in dict.fromkeys(mutants(reference)):
        # Some slips change nothing, such as a sign inside a cosine. SymPy's evalf tells which.
        if all(abs((mutant - reference).evalf(80, subs=point)) < 1e-70 for point in points):
            continue
        tried += 1
        assert tm.verify(claim, mutant, domain).status == "false", mutant
        assert not algebra.vanishes(claim - mutant), mutant  # The algebra alone is not fooled.
    assert tried >= 5


POINTS = [(Rational(2, 7), Rational(5, 3)), (Rational(9, 11), Rational(1, 13))]


@pytest.mark.parametrize(("claim", "reference", "domain"), FALSEHOODS[:7])
def test_the_algebra_alone_respects_branch_cuts(claim, reference, domain):
    spans = [decision.span(s, (domain or {}).get(s), claim) for s in claim.free_symbols]
    assert not algebra.vanishes(claim - reference)
    assert not algebra.vanishes(proofs.on_domain(claim - reference, spans))


@pytest.mark.parametrize(
    ("claim", "reference", "words", "factor"),
    [
        (-sin(2 * x), 2 * sin(x) * cos(x), "opposite sign", -1),
        (2 * pi * x * ONE, x, "factor 2*pi", 2 * pi),
        (x * (1 + TINY), x, "factor 1 + ", 1 + TINY),
        (exp(I * x), exp(-I * x), "the complex conjugate of", None),
        (-exp(I * x), exp(-I * x), "minus the complex conjugate", None),
        ([[1, x], [y, 2]], [[1, y], [x, 2]], "transpose", None),
    ],
)
def test_diagnosis(claim, reference, words, factor):
    verdict = tm.verify(claim, reference)
    assert words in verdict.diagnosis and verdict.factor == factor


def test_a_diagnosis_must_hold_everywhere():
    assert tm.verify(Abs(x - 100), x - 100).diagnosis is None
    assert tm.verify([2 * x, y], [x, y]).diagnosis is None
    verdict = tm.verify(sp.besselj(0, x) * (1 + TINY**25), sp.besselj(0, x))
    assert verdict.status == "false" and "conjugate" not in verdict.reason


def endless(_):
    while True:
        len(())


def test_time_spent_waiting_for_a_busy_machine_is_not_counted(monkeypatch):
    def delayed(difference):
        time.sleep(0.3)
        return algebra.vanishes(difference)

    monkeypatch.setattr(decision, "vanishes", delayed)
    monkeypatch.setattr(decision, "SECONDS", 0.25)
    assert tm.verify(ONE, 1).status == "proved"


def test_endless_work_is_stopped_without_a_thread(monkeypatch):
    monkeypatch.setattr(decision, "vanishes", endless)
    monkeypatch.setattr(decision, "SECONDS", 0.1)
    monkeypatch.setattr(threading.Thread, "start", None)
    assert tm.verify(ONE, 1).status == "undecided" and sys.getprofile() is None


@pytest.mark.parametrize("place", ["decision.vanishes", "evaluation.integral"])
def test_ctrl_c_ends_the_call(place, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"tlsmetro.verification.{place}", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tm.verify(sp.Integral(sin(x), (x, 0, pi)), 2)
    assert sys.getprofile() is None and flint.ctx.prec == 53


def test_a_profiler_and_a_debugger_keep_running():
    before, tracer = sys.gettrace(), lambda *_: None
    with cProfile.Profile() as profile:
        sys.settrace(tracer)
        assert tm.verify(ONE, 1) and sys.gettrace() is tracer
        sys.settrace(before)
        box()
    assert "box" in pstats.Stats(profile).get_stats_profile().func_profiles


def test_enormous_powers_are_never_built_exactly():
    assert tm.verify(x**10**30 * ONE, x**10**30 + 1).status == "false"
    assert tm.verify(exp(-1e9 * log(2) * a), exp(-1e9 * a)).status == "false"
    assert (
        tm.verify(sp.Integral(2 ** (-1e9 * x), (x, 0, 1)), 1 / (10**9 * log(2))).status != "proved"
    )
    assert tm.verify((x + y + v + a + 1) ** 900 * ONE, (x + y + v + a + 1) ** 900)
    assert tm.verify((x + c**a) * (sp.atan(a) + sp.atan(1 / a)), (x + c**a) * pi / 2)


def test_an_enormous_formula_is_turned_away():
    e = x
    for _ in range(40):
        e = sp.Add(f(e, evaluate=False), e, evaluate=False)
    verdict = tm.verify(e, x)
    assert verdict.status == "undecided" and len(verdict._repr_latex_()) < 200


def test_threads_agree_and_leave_the_precision_alone():
    before = mpmath.mp.prec
    with ThreadPoolExecutor(3) as pool:
        texts = set(pool.map(lambda _: repr(tm.verify(sqrt(x * y), sqrt(x) * sqrt(y))), range(6)))
    assert len(texts) == 1 and texts.pop().startswith("false") and mpmath.mp.prec == before


def test_display_is_typeset_and_short():
    assert r"\sqrt{a}" in tm.verify(sqrt(a), a)._repr_latex_()
    long = sp.expand((x + y + a) ** 12)
    assert len(tm.verify(long, long + 1)._repr_latex_()) < 400


@pytest.mark.parametrize(
    ("args", "error", "words"),
    [
        (("1/0", x), TypeError, "claim .* the string"),
        (([x], ["1/0"]), TypeError, "each entry of reference .* the string"),
        ((x, x, {x: ("1/0", 1)}), TypeError, "the string"),
        ((x, None), TypeError, "reference"),
        ((sp.Eq(x, 1), x), TypeError, "claim"),
        ((x, sp.Symbol("x")), ValueError, "two different symbols are named x"),
        ((x, x, {sp.Symbol("x"): (0, 1)}), ValueError, "two different symbols"),
        ((sp.eye(2), sp.eye(3)), ValueError, "one shape"),
        ((np.eye(1000), np.eye(1000)), ValueError, "at most 20000 entries"),
        ((sp.eye(2), 1), ValueError, "one shape"),
        ((x, x, {"x": (0, 1)}), TypeError, "domain"),
        ((x, x, {x: (1, 0)}), ValueError, "low < high"),
        ((x, x, {x: (0, np.nan)}), ValueError, "low < high"),
        ((a, a, {a: (-2, -1)}), ValueError, "can take"),
        ((n, n, {n: (0.2, 0.8)}), ValueError, "no value"),
        ((sp.Symbol("A", commutative=False), x), TypeError, "commuting"),
    ],
)
def test_bad_input_is_named(args, error, words):
    with pytest.raises(error, match=words):
        tm.verify(*args)
