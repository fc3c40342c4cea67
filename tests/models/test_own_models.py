"""Users' models, and Fisher matrices."""

import numpy as np
import pytest
import sympy as sp
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import tlsmetro as tm

pytestmark = pytest.mark.filterwarnings("error")
x, t, g = sp.symbols("x t g")
X, Z, PLUS = sp.Matrix([[0, 1], [1, 0]]), sp.diag(1, -1), sp.ones(2) / 2
from_probability, from_state = tm.Model.from_probability, tm.Model.from_state


def evolved(H, time=1, initial=(1, 0), **options):
    return tm.Model.from_hamiltonian(H, x, initial, time, click=[0, 1], **options)


@pytest.mark.parametrize("route", ["hamiltonian", "ket", "probability"])
def test_restated_rabi_model_is_the_built_in_one(route):
    s, rabi = tm.symbolic, tm.Rabi(3, 1, 1.2, t=1.5)
    controls = {s.omega: 3, s.b0: 1, s.theta: 1.2, s.t: 1.5}
    if route == "hamiltonian":
        H, R = s.rabi_hamiltonian(), s.rabi_frame()
        options = {"click": s.ground, "controls": controls, "frame": R}
        model = tm.Model.from_hamiltonian(H, s.omega0, s.excited, s.t, **options)
    elif route == "ket":
        model = from_state(s.amplitudes(), s.omega0, s.ground, controls)
    else:
        p = (2 * s.b / s.q * sp.sin(s.q * s.t / 2)) ** 2
        model = from_probability(p.subs(s.definitions), s.omega0, controls)
    points = np.linspace(-20, 20, 41)
    names = ["probabilities", "slope", "cfi", "qfi", "state", "sld"]
    for name in names[: 6 if route == "hamiltonian" else 4 if route == "ket" else 3]:
        assert_allclose(getattr(model, name)(points), getattr(rabi, name)(points), 1e-9, 1e-14)
    assert_allclose(model.landmarks(-9, 9), rabi.landmarks(-9, 9))
    weak = model.replace(b_0=1e-7, theta=1)  # q is nearly 0, where the textbook forms cancel
    assert_allclose(weak.cfi(3), rabi.replace(b0=1e-7, theta=1).cfi(3), 1e-7)


def test_dephased_coherence_in_the_users_own_symbols():
    c = sp.exp(-2 * sp.I * x * t - g * t)
    rho = sp.Matrix([[1, c], [c.subs(sp.I, -sp.I), 1]]) / 2
    rates = np.array([0, 1e-15, 1e-8, 0.3])
    model = from_state(rho, x, PLUS, {t: 2, g: rates})
    assert_allclose(model.qfi(0.7), 16 * np.exp(-4 * rates), 1e-12)
    assert tm.verify(model.formula("qfi"), 4 * t**2 * sp.exp(-2 * g * t))
    assert tm.verify(model.formula("sld"), tm.symbolic.sld(rho, x))
    assert_allclose(model.cfi(0), [16, 0, 0, 0])


@pytest.mark.parametrize("rate", [1e-18, 1e-9, 0.1])
def test_almost_pure_state_keeps_the_information_in_its_purity(rate):
    model = from_state(sp.Matrix([[1, sp.exp(-x)], [sp.exp(-x), 1]]) / 2, x, PLUS)
    assert_allclose([model.qfi(rate), model.cfi(rate)], 1 / np.expm1(2 * rate), 1e-10)


def test_pure_density_matrix_and_roots_that_sympy_cannot_know_to_be_real():
    ket = sp.Matrix([sp.sqrt(x), sp.exp(sp.I * x) * sp.sqrt(1 - x)])
    for state in (ket, ket * ket.H):
        assert_allclose(from_state(state, x, [1, 0]).qfi(0.3), 1 / 0.21 + 4 * 0.21)


def test_mixed_initial_state_and_crossing_levels():
    model = evolved(x * X / 2, 3, sp.diag(0.9, 0.1))
    assert_allclose(model.qfi([0, 1e-9, 2]), 9 * 0.8**2)


@pytest.mark.parametrize(
    "p, quantity, at, expected",
    [
        ((1 - sp.cos(x)) / 2, "cfi", [0, 1e-9, np.pi, 2 * np.pi], 1),
        (sp.sin(x) ** 2 / x**2, "cfi", [0, 1e-30, 1e-7], 4 / 3),
        (sp.sinc(x) ** 2, "probability", [0], 1),
        ((x - sp.sin(x)) / x**3, "probability", [0, 1e-80, 1e-6], 1 / 6),
        (1 / (1 + sp.exp(1 / x)), "cfi", [1e-60, 1e50], [0, 0.25e-200]),
        (sp.exp(x) / (1 + sp.exp(x)), "cfi", [0, 100, 1e6], [0.25, np.exp(-100), 0]),
        (sp.log(1 + x) / x, "probability", [0, 1e-20, 1e-12], 1),
        (sp.coth(x) - 1 / x, "probability", [3e-9, 3e-6], [1e-9, 1e-6]),
        ((1 + x) ** (1 / x) / 3, "probability", [1e-13], np.e / 3),
        (sp.acos(1 - x), "probability", [0, 2e-14], [0, 2e-7]),
        (sp.sqrt(x - 1), "slope", [1, 2], [np.inf, 0.5]),
        (x, "cfi", [0, 0.5, 1], [np.inf, 4, np.inf]),
        (sp.exp(-abs(x)), "slope", [-1, 1], [1 / np.e, -1 / np.e]),
        (sp.Piecewise((x**2, x < 1), (1 / x, True)), "slope", [0.5, 2], [1, -0.25]),
        (sp.Min(1, sp.Max(0, x)), "cfi", [-1, 0.5, 2], [0, 4, 0]),
        (sp.Mod(x, 1), "slope", [0.5, 7.2], 1),
        (sp.besselj(0, x) ** 2, "cfi", [0, 1e-8], 2),
        ((1 + sp.erf(x)) / 2, "probability", [-10], 1.0442437918812724e-45),
        (abs(1 - sp.exp(sp.I * x)) ** 2 / 4, "cfi", [0, 1], 1),
    ],
)
def test_limits_cancellations_and_special_functions(p, quantity, at, expected):
    assert_allclose(getattr(from_probability(p, x), quantity)(at), expected, 1e-10)


U = (x - 0.37) * 1e9


@pytest.mark.parametrize(
    "p",
    [
        1 / (1 + U**2),
        sp.exp(-(U**2)),
        (1 + sp.tanh(U)) / 2,
        1 / (1 + sp.exp(U)),
        1 / (1 + (1e9 * sp.log(x / 0.37)) ** 2),
        1 / (1 + (1e9 * (x**2 - 0.37**2)) ** 2),
        1 / (1 + 1e18 * sp.sin(x - 0.37) ** 2),
        sp.Piecewise((0.5, abs(U) < 1), (0, True)),
    ],
)
def test_narrow_features_are_found(p):
    assert abs(from_probability(p, x).landmarks(0.1, 1) - 0.37).min() < 1e-13


@pytest.mark.parametrize(
    "line",
    [sp.exp(-(U**2)), 2 ** -(U**2), 1 / sp.cosh(U), sp.exp(-((1e9 * sp.log(x / 0.37)) ** 2))],
)
def test_a_line_without_tails_counts_in_jeffreys_prior(line):
    prior = tm.Jeffreys(from_probability(0.1 + 0.8 * line, x), support=(0.1, 1))
    assert_allclose(prior.normaliser, 4 * (np.arcsin(0.9**0.5) - np.arcsin(0.1**0.5)), 1e-6)


def test_a_line_without_tails_counts_in_the_bounds_and_the_choice_of_drive():
    angle = sp.exp(-(((x - t) / g) ** 2))
    model = from_state([sp.cos(angle), sp.sin(angle)], x, [1, 0], {t: 0.37, g: 1e-6})
    prior, total = tm.Gaussian(0.5, 0.1), 4e6 * np.sqrt(np.pi / 2)  # the integral of F
    assert_allclose(1 / tm.van_trees(model, prior, 1), 100 + total * prior.pdf(0.37), 1e-6)
    best = tm.optimal_drive(model, prior, scaling="none", bounds={t: (0, 0.9)}, points=8)
    assert_allclose([best.controls["t"], best.cfi], [0.5, total * prior.pdf(0.5)], 1e-4)
    sloping = from_probability(0.1 + x / 10 + angle / 2, x, {t: [0.37, 2], g: 1e-6})
    assert np.isinf(tm.drive_cost(sloping, (0, 1), scaling="none")).tolist() == [True, False]


def test_each_landmark_comes_with_its_setting():
    centres, widths = np.linspace(1, 4, 150)[:, None], np.array([1e-6, 1e-3])
    for shape in (x - t, x**2 - t**2):
        model = from_probability(sp.exp(-((shape / g) ** 2)), x, {t: centres, g: widths})
        index, marks = model.landmarks_by_setting(0.5, 5)
        row, column = np.unravel_index(index, model.shape)
        offsets = abs(marks - centres[row, 0]) / widths[column]
        assert np.unique(index[offsets < 1e-8]).size == 300
        assert np.unique(index[offsets > 1]).size == 300 and offsets.max() < 150


def test_the_top_of_a_jump_is_a_maximum():
    saw = from_probability(sp.Mod(x, 1) / 2, x)
    assert_allclose(tm.maximum_likelihood(saw, 8, 10, (0.2, 2.5)), [1, 2])
    assert_allclose(tm.maximum_likelihood(saw, 3, 10, (0.2, 2.5)), [0.6, 1.6])
    cliff = from_probability(sp.Piecewise((x / 2, x < 1), (0.4 / x, True)), x)
    modes = tm.outcomes(cliff, tm.Uniform(0, 2), 10).estimate("mode")
    assert_allclose(cliff.probability(modes), np.minimum(np.arange(11) / 10, 0.5), atol=1e-9)


@pytest.mark.parametrize("rate", [3, 1000, 7.3])
def test_a_sinc_written_as_a_quotient_has_no_pole(rate):
    model = from_probability(sp.sin(rate * (x - 37.1)) ** 2 / (x - 37.1) ** 2 / rate**2 / 2, x)
    near = 37.1 + np.array([0, 1e-14, -1e-12, 1e-9, 1e-6])
    assert_allclose(model.probability(near), np.sinc(rate * (near - 37.1) / np.pi) ** 2 / 2, 1e-9)
    assert_allclose(model.slope(near[:3]), 0, atol=1e-5)


def test_a_constant_quantity_at_a_single_point():
    model = from_state([[0.5, x], [x, 0.5]], x, [1, 0])
    assert model.probability(0.2) == 0.5
    c = sp.exp(-2 * sp.I * x - g)
    model = from_state(sp.Matrix([[1, c], [sp.conjugate(c), 1]]) / 2, x, PLUS, {g: 0.1})
    expected = np.diag([4 * np.exp(-0.2), 1 / np.expm1(0.2)])
    assert_allclose(tm.fisher_matrix(model, 0.3, [g], quantum=True).matrix, expected, atol=1e-12)


def test_every_argument_of_a_hamiltonian_model_by_position():
    model = tm.Model.from_hamiltonian(g * x * X, x, [1, 0], 3, [0, 1], {g: 2})
    assert_allclose(model.cfi(0.1), 144)


def test_assumptions_set_the_domain_and_the_allowed_controls():
    y, n = sp.Symbol("y", positive=True), sp.Symbol("n", integer=True)
    model = from_probability(sp.exp(-y) ** n, y, {n: 2})
    assert (model.domain, model.unknown, model.symbols) == ((0, np.inf), y, {"n": n})
    with pytest.raises(ValueError, match="n must be integer"):
        model.replace(n=0.5)
    with pytest.raises(ValueError, match=r"x \(y\) must be in"):
        model.cfi(-1)


@pytest.mark.parametrize("label", ["angle θ (rad)", "from $1 to $2", r"$\nonsense{$", "5 $"])
def test_a_label_names_the_axis_and_stays_text(label):
    ket = [sp.cos(x), sp.sin(x)]
    models = [from_probability(x, x, label=label), from_state(ket, x, PLUS, label=label)]
    for model in [*models, evolved(x * X, label=label).with_readout(0.1)]:
        ax = Figure().subplots()
        tm.plot.likelihood(ax, model, 3, 8, (0, 1))
        ax.figure.draw_without_rendering()
        assert not is_math_text(ax.get_xlabel())
        assert ax.get_xlabel().replace(r"\$", "$") == label
    assert from_probability(x, x).label == "$x$"


def test_rounding_is_no_error_and_a_small_valid_range_is_found():
    assert from_probability(x, x).probability([-1e-16, 1 + 3e-16]).tolist() == [0, 1]
    assert from_probability(1 - 1e6 * (x - 5) ** 2, x).probability(5) == 1
    assert from_probability(0.5 + (x - 5e9) / 1e6, x).probability(5e9) == 0.5
    ket = sp.Matrix([1, sp.exp(sp.I * x)]) * 0.5**0.5
    assert_allclose(from_state(ket, x, np.full((2, 2), 0.5)).cfi([0, 1]), 1)
    assert_allclose(from_state(ket, x, np.ones(2) / np.sqrt(2)).cfi([0, 1e-9]), 1)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: from_probability("1/0", x), "string"),
        (lambda: from_state([["1/0", 0], [0, 0]], x, PLUS), "string"),
        (lambda: from_probability(x, "x"), "x must be a SymPy Symbol"),
        (lambda: from_probability(x * t, x), "t has no value"),
        (lambda: from_probability(x * t, x, {t: "2"}), "t must be a real number"),
        (lambda: from_probability(x * sp.Symbol("x", real=True), x), "two different symbols"),
        (lambda: from_probability(x * t, x, {sp.Symbol("t", real=True): 1}), "two different"),
        (lambda: from_probability(t, x, {t: 0.5}), "must depend on its unknown"),
        (lambda: from_probability(sp.Function("f")(x), x), "no definition"),
        (lambda: from_probability(sp.hyper([1], [2], -(x**2)), x), "functions that SciPy has"),
        (lambda: from_probability(2 + x**2, x), "between 0 and 1"),
        (lambda: from_probability(2 * sp.sin(x) ** 2, x).cfi([0.1, 1.5]), "0 and 1.* x = 1.5"),
        (lambda: from_probability(sp.sqrt(x), x).probability(-1), "no real value"),
        (lambda: from_probability(sp.exp(sp.I * x), x), "must be real"),
        (lambda: from_probability(x, x).qfi(0.5), "use cfi"),
        (lambda: from_state([1, x], x, PLUS), "normalised"),
        (lambda: from_state([[0.5, x], [0, 0.5]], x, PLUS), "Hermitian"),
        (lambda: from_state(sp.eye(2) / 2 + sp.cos(x) * X + sp.sin(x) * Z, x, PLUS), "positive"),
        (lambda: from_state([[0.5, x], [x, 0.5]], x, PLUS).qfi(0.6), "positive"),
        (lambda: from_state([sp.cos(x), sp.sin(x)], x, Z), "click must have eigenvalues"),
        (lambda: from_state([1, 0, 0], x, PLUS), "shape"),
        (lambda: evolved(sp.I * x * X), "H must be Hermitian"),
        (lambda: evolved(x * X, -1), "time must be zero or positive"),
        (lambda: evolved(x * X, t, controls={t: 1}).replace(t=-1).cfi(1), "time must be zero"),
        (lambda: evolved(x * X, t, controls={t: 1}, frame=2 * Z), "frame must be unitary"),
        (lambda: from_state([sp.sqrt(x), sp.sqrt(1 - x)], x, [1, 0]).qfi(1.5), "between 0 and 1"),
        (lambda: evolved(sp.sqrt(x) * X).probability(-1), "between 0 and 1"),
        (lambda: from_probability(x, x, label=3), "label must be a string"),
        (lambda: from_probability(2 + sp.sin(x), x), "between 0 and 1"),
        (lambda: tm.Model.from_hamiltonian(sp.sqrt(x) * Z, x, PLUS, 1, PLUS).qfi(-1), "0 and 1"),
        (lambda: tm.Model.from_hamiltonian(x * X, x, [1, 0]), "click must be"),
        (lambda: tm.fisher_matrix(tm.Rabi(), 1, ["gap"]), "unknowns"),
        (lambda: tm.fisher_matrix(tm.Rabi(), 1, 5), "unknowns must be one of"),
        (lambda: tm.fisher_matrix(tm.Rabi(), 1, [["b0"]]), "unknowns must be one of"),
        (lambda: tm.fisher_matrix(tm.Rabi(b0=[1, 2]), 1, ["b0"]), "b0 must be a single"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_classical_fisher_matrix_against_finite_differences():
    model, h = tm.Rabi(omega=[0, 1, 4], b0=1.3), 1e-6
    p, rest = model.probabilities(2)
    along_b0 = model.replace(b0=1.3 + h).probability(2) - model.replace(b0=1.3 - h).probability(2)
    gradient = np.array([model.slope(2), along_b0 / (2 * h)])
    expected = gradient / (p * rest) @ gradient.T
    result = tm.fisher_matrix(model, 2, ["b0"])
    assert_allclose(result.matrix, expected, 1e-8)
    each = model.information([[2], [3]], "b0")
    assert each.shape == (2, 3, 2, 2)
    assert_allclose(each[..., 0, 0], model.cfi([[2], [3]]))
    assert_allclose(result.variance, np.linalg.inv(expected).diagonal(), 1e-7)
    assert_allclose(result.variance_alone, 1 / expected.diagonal(), 1e-8)


def test_quantum_fisher_matrix_of_a_phase_and_its_dephasing_time():
    result = tm.fisher_matrix(tm.Ramsey(t=2, t2=3), 0.4, ["t2"], quantum=True)
    expected = np.diag([4 * np.exp(-4 / 3), (2 / 9) ** 2 / np.expm1(4 / 3)])
    assert_allclose(result.matrix, expected, atol=1e-14)
    assert_allclose(result.penalty, 1)


def test_only_what_cannot_be_told_apart_has_infinite_variance():
    result = tm.fisher_matrix(tm.Ramsey(t=2, t2=3), 0.4, ["omega", "t2"], quantum=True)
    assert np.isinf(result.variance).tolist() == [True, True, False]
    assert np.isinf(tm.fisher_matrix(tm.Thermometer(), 0.5, ["gap"]).variance).all()


def test_the_fisher_matrix_takes_the_limit_at_the_bottom_of_a_fringe():
    matrix = tm.fisher_matrix(tm.Ramsey(t=2), 0, ["phase"]).matrix
    assert matrix.ravel() == pytest.approx([4, 2, 2, 1])


@pytest.mark.parametrize(
    "f",
    [
        sp.erfi(x),
        sp.erfinv(x),
        sp.elliptic_k(x),
        sp.elliptic_e(x),
        sp.elliptic_f(x, sp.S.Half),
        sp.hermite(3, x, evaluate=False),
        sp.re(sp.exp(-((x + sp.I) ** 2)) * sp.erfc(1 - sp.I * x)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_more_special_functions(f):
    model, p = from_probability(1 / (1 + f**2), x, domain=(0.1, 0.9)), 1 / (1 + f**2)
    low, high = (complex(p.subs(x, 0.4 + step)).real for step in (-1e-5, 1e-5))
    found = model.probability(0.4), model.slope(0.4)
    assert found == pytest.approx([(low + high) / 2, (high - low) / 2e-5])


def test_a_case_for_one_point_has_the_slope_of_its_neighbours():
    sinc = sp.Piecewise((1, sp.Eq(x, 0)), (sp.sin(x) ** 2 / x**2, True))
    assert from_probability(sinc, x).cfi(0) == pytest.approx(4 / 3)
    mean = sp.Piecewise(((1 - sp.exp(-x)) / x, sp.Ne(x, 0)), (1, True))
    assert from_probability(mean / 2, x, domain=(0, 9)).slope(0) == pytest.approx(-0.25)
