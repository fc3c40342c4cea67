"""Models from dynamics, against known results and against solvers that share no code with ours."""

import pickle

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import tlsmetro as tm
from tlsmetro.symbolic import excited, ground, sigma_minus
from tlsmetro.symbolic import sigma_x as X
from tlsmetro.symbolic import sigma_y as Y
from tlsmetro.symbolic import sigma_z as Z

pytestmark = pytest.mark.filterwarnings("error")
x, t, g, w, tau = sp.symbols("x t g w tau")
PLUS = sp.Matrix([1, 1]) / sp.sqrt(2)
from_hamiltonian, from_sequence = tm.Model.from_hamiltonian, tm.Model.from_sequence


def damped(H=x * Z / 2 + w * X / 2, rate=g, **controls):
    jumps = [sp.sqrt(rate) * sigma_minus]
    return from_hamiltonian(H, x, ground, t, excited, controls, jumps=jumps)


def precessing(field, length, **controls):
    return from_hamiltonian(field * Z / 2, x, PLUS, t, PLUS, {t: length, **controls})


def liouvillian(H, jumps):
    kron, one = sp.kronecker_product, sp.eye(2)
    total = -sp.I * (kron(H, one) - kron(one, H.T))
    for J in jumps:
        total += kron(J, J.C) - (kron(J.H * J, one) + kron(one, (J.H * J).T)) / 2
    return total


def quantities(rho, slope):
    """p, its slope, the CFI and the QFI for a click on the excited state."""
    values, vectors = mp.eighe(mp.matrix(rho))
    turned = vectors.H * mp.matrix(slope) * vectors
    pairs = [(i, j) for i in (0, 1) for j in (0, 1) if values[i] + values[j] > 1e3 * mp.eps**0.6]
    qfi = sum(2 * abs(turned[i, j]) ** 2 / (values[i] + values[j]) for i, j in pairs)
    p, dp = mp.re(rho[0][0]), mp.re(slope[0][0])
    return [float(v) for v in (p, dp, dp**2 / (p * (1 - p)), qfi)]


def ours(model, at):
    return [f(at) for f in (model.probability, model.slope, model.cfi, model.qfi)]


def test_known_results_for_a_driven_qubit_that_decays():
    model = damped(w=2, g=1, t=3)
    assert_allclose(model.probability([0, 0.7]), [0.40587307504, 0.32622520259], 1e-10)
    assert_allclose(model.qfi(0.7), 0.435199908, 1e-8)
    detuning = np.array([0, 0.3, 50])
    assert_allclose(model.replace(t=1e5).probability(detuning), 1 / (detuning**2 + 2.25), 1e-10)
    assert (model.time, model.duration) == ("t", 3)
    assert pickle.loads(pickle.dumps(model)).qfi(0.7) == model.qfi(0.7)


def test_known_results_with_time_dependence():
    H = x * Z / 2 + sp.cos(5 * t) * X
    model = from_hamiltonian(H, x, ground, t, excited, {t: np.pi})
    assert_allclose(model.probability(5), 0.99743907929, 1e-10)

    def field(w):
        return -(X * sp.cos(w * t) + Z * sp.sin(w * t))

    controlled = from_hamiltonian(field(x) - field(2) - Y, x, PLUS, t, PLUS, {t: 3})
    assert_allclose(controlled.qfi(2), 81, 1e-9)
    steps = [(x * sp.sin(2 * t) * Z / 2, sp.pi / 2), X] * 8
    model = from_sequence(steps, x, PLUS, PLUS, time=t)
    assert_allclose([model.qfi([0, 0.3]), model.cfi([0, 0.3])], 64, 1e-9)
    model = from_sequence(steps * 125, x, PLUS, PLUS, time=t)
    assert_allclose([model.qfi(1e-4), model.probability(1)], [1e6, np.cos(500) ** 2], 2e-9)


def test_a_hamiltonian_that_switches_is_not_frozen():
    echo = precessing(x * sp.Piecewise((1, t < 1), (-1, True)), 2)
    assert_allclose([echo.probability(1), echo.qfi(1), echo.cfi(1)], [1, 0, 0], atol=1e-12)
    assert_allclose(precessing(x * sp.cos(t), 2).qfi(0.1), np.sin(2) ** 2, 1e-9)
    window = sp.Piecewise((1, (t > g) & (t < g + 0.5)), (0, True))
    model = precessing(x * window, [[1], [2]], g=[0.2, 0.8, 1.9])
    assert_allclose(model.qfi(3), np.array([[0.5, 0.2, 0], [0.5, 0.5, 0.1]]) ** 2, 1e-9)


@pytest.mark.parametrize(
    "field, phase",
    [
        (sp.Heaviside(x - t), x),
        (sp.Piecewise((3, t**2 < x), (1, True)), 2 + 2 * sp.sqrt(x)),
        (sp.sign(sp.sin(5 * x * t)), 2 - 2 * sp.pi / (5 * x)),
        (sp.floor(t / x), 2 * 2 - 3 * x),
        (abs(t - x), (x**2 + (2 - x) ** 2) / 2),
        (x / sp.sqrt(t), 2 * sp.sqrt(2) * x),
        (1e4 * sp.exp(-(((t - 2 + x / 1e5 - 0.7e-5) * 1e4) ** 2)), None),
    ],
)
def test_an_unknown_that_moves_a_switch(field, phase):
    if phase is None:  # half of a pulse arrives before the measurement
        phase = sp.sqrt(sp.pi) / 2 * (1 + sp.erf((x - 0.7) / 10))
    model, slope = precessing(field, 2), float(phase.diff(x).subs(x, 0.7))
    assert_allclose(model.probability(0.7), float(sp.cos(phase / 2).subs(x, 0.7) ** 2), 1e-9)
    assert_allclose(model.qfi(0.7), slope**2, 1e-8)


@pytest.mark.parametrize(
    "shape, area",
    [
        (lambda u: sp.exp(-(u**2)), np.pi**0.5),
        (lambda u: 1 / sp.cosh(u), np.pi),
        (lambda u: 1 / (1 + u**8), np.pi / 4 / np.sin(np.pi / 8)),
        (lambda u: sp.Piecewise((sp.cos(u) ** 2, abs(u) < sp.pi / 2), (0, True)), np.pi / 2),
    ],
)
def test_a_short_pulse_in_a_long_wait(shape, area):
    widths = np.array([1e-9, 1e-6])  # seconds, in a millisecond
    model = precessing(x * shape((t - 0.377e-3) / w), 1e-3, w=widths)
    assert_allclose(model.qfi([[0], [0.4]] / widths), [(area * widths) ** 2] * 2, 1e-8)
    assert_allclose(model.probability(0.4 / widths), np.cos(0.2 * area) ** 2, 1e-9)


@pytest.mark.parametrize("jumps", [[], [0.3 * sigma_minus, sp.sqrt(x * t / 20) * (Z + X)]])
def test_any_time_dependence_against_an_ode_solver(jumps):
    x, t = sp.symbols("x t", positive=True)
    jumps = [J.subs({s: sp.Symbol(s.name, positive=True) for s in J.free_symbols}) for J in jumps]
    H = (x - t) * Z / 2 + sp.exp(-((t - 2) ** 2)) * sp.cos(3 * x * t) * X + Y / 3
    L = liouvillian(H, jumps)
    both = sp.lambdify(t, [L.subs(x, 1.3), L.diff(x).subs(x, 1.3)])

    def motion(time, y):
        L, slope = both(time)
        return np.r_[L @ y[:4], L @ y[4:] + slope @ y[:4]]

    y = solve_ivp(motion, (0, 4), np.eye(8)[3] + 0j, "DOP853", rtol=1e-13, atol=1e-14).y[:, -1]
    rho, slope = y.reshape(2, 2, 2)
    model = from_hamiltonian(H, x, ground, t, excited, {t: 4}, jumps=jumps)
    assert_allclose(ours(model, 1.3), quantities(rho.tolist(), slope.tolist()), 1e-9)
    assert_allclose(model.state(1.3), rho, atol=1e-10)
    sld = model.sld(1.3)
    assert_allclose((sld @ rho + rho @ sld) / 2, slope, atol=1e-9)


@pytest.mark.parametrize(
    "detuning, drive, rate, length, at",
    [
        (0, x, 1, 3, 0.25),  # two eigenvalues of the generator meet
        (x, 2, 1e-13, 3, 0.7),
        (0.3, 2, x, 3, 1e-14),
        (0.3, 2, x, 3, 1e-4),
        (0.3, 2, x, 3, 1e6),
        (x, 1e-6, 1, 30, 0.7),
        (0, x, 0.5, 3, 1e-7),
        (0, sp.pi, x, 1, 1e-12),  # an almost perfect pi pulse
        (0.3, 2, 0.2, x, 1.5),
        (x - 3e10, 6e7, 1 / 3e-5, 4e-6, 3e10 + 1e7),
    ],
)
def test_hard_constant_generators_against_sixty_digits(detuning, drive, rate, length, at):
    H, jumps = detuning * Z / 2 + drive * X / 2, [sp.sqrt(rate) * sigma_minus]
    model = from_hamiltonian(H, x, ground, length, excited, jumps=jumps)
    with mp.workdps(60):
        exact = [sp.nsimplify(e, rational=True) for e in (H, jumps[0], length)]
        positive = sp.Symbol("x", positive=True)
        H, jump, length = (e.subs(x, positive) for e in exact)
        generator = sp.lambdify(positive, liouvillian(H, [jump]) * length, "mpmath")
        step = mp.mpf(at) * 1e-20
        low, high = (mp.expm(generator(at + s))[:, 3] for s in (-step, step))
        rho, slope = (high + low) / 2, (high - low) / (2 * step)
        expected = quantities(*([[v[0], v[1]], [v[2], v[3]]] for v in (rho, slope)))
    assert_allclose(ours(model, at), expected, 1e-8)


def test_limits_where_an_outcome_is_certain():
    drive = damped(x * X / 2, g=0.5, t=3)
    assert_allclose([drive.cfi(0), drive.qfi(0)], [drive.cfi(1e-6), drive.qfi(1e-6)], 1e-8)
    lifetime = from_hamiltonian(0 * Z, x, excited, 2, excited, jumps=[sp.sqrt(x) * sigma_minus])
    rates = np.array([1e-25, 1e-12, 1, 100])
    assert_allclose([lifetime.cfi(rates), lifetime.qfi(rates)], [4 / np.expm1(2 * rates)] * 2, 1e-8)
    assert lifetime.cfi(0) == lifetime.qfi(0) == np.inf
    assert lifetime.probability(1e30) == 0
    assert damped(w=1, g=1, t=0).cfi(0.3) == 0
    pi_pulse = damped(w=np.pi, g=0, t=1)
    assert_allclose(pi_pulse.information(0, w), [[4 / np.pi**2, 0], [0, 0]], 1e-8, 1e-9)


def test_a_sequence_restates_ramsey_with_its_fisher_matrices():
    pulse, (t2, phase) = (sp.eye(2) - sp.I * Y) / sp.sqrt(2), sp.symbols("t2 phase")
    steps = [pulse, (x * Z / 2, tau), sp.diag(1, sp.exp(sp.I * phase)), pulse.H]
    controls = {tau: [0, 1e-7, 2e-6], t2: 3e-6, phase: 0.4}
    model = from_sequence(steps, x, ground, excited, controls, jumps=[Z / sp.sqrt(2 * t2)])
    exact = tm.Ramsey(t=controls[tau], t2=3e-6, phase=0.4)
    at = np.array([[0], [2e6]])
    for quantity in ("probabilities", "slope", "cfi", "qfi", "state", "sld"):
        assert_allclose(getattr(model, quantity)(at), getattr(exact, quantity)(at), 1e-9, 1e-16)
    model, exact = (m.with_readout(0.01, 0.03) for m in (model, exact))
    for quantum in (False, True):
        found, expected = (
            m.information(at, "t2", "phase", "false_positive", quantum=quantum)
            * np.outer(*[[1e6, 1e-6, 1, 1]] * 2)
            for m in (model, exact)
        )
        assert_allclose(found, expected, 1e-9, 1e-13)
    assert (model.time, model.duration.tolist()) == ("tau", controls[tau])


def test_an_unknown_in_the_initial_state_or_a_pulse():
    steps, mixed = [(Z, 0.3), sp.cos(g) * sp.eye(2) - sp.I * sp.sin(g) * X], sp.diag(x, 1 - x)
    model = from_sequence(steps, x, mixed, excited, {g: 0.4}, domain=(0, 1))
    assert_allclose(model.qfi([1e-30, 0.3]), [1e30, 1 / 0.21], 1e-10)
    assert_allclose(from_sequence([steps[1].subs(g, x)] * 3, x, ground, ground).cfi([0, 1]), 36)


def test_a_thousand_different_pulses():
    rng, paulis = np.random.default_rng(1), np.array([X, Y], complex)
    steps, ket, slope = [], np.array([0, 1 + 0j]), np.zeros(2)
    for phase, wait in rng.uniform(0, 1, (1000, 2)):
        U = (np.eye(2) - 1j * np.tensordot([np.cos(phase), np.sin(phase)], paulis, 1)) / 2**0.5
        steps += [U, (x * Z / 2, wait * tau)]
        rates = np.array([-0.5j, 0.5j]) * wait * 2
        ket, slope = (np.exp(0.7 * rates) * (U @ v) for v in (ket, slope))
        slope = slope + rates * ket
    model = from_sequence(steps, x, ground, excited, {tau: 2})
    qfi = 4 * (np.vdot(slope, slope).real - abs(np.vdot(ket, slope)) ** 2)
    assert_allclose([model.probability(0.7), model.qfi(0.7)], [abs(ket[0]) ** 2, qfi], 1e-10)
    with pytest.raises(ValueError, match="no closed form.*7 steps"):
        model.formula("qfi")


def test_a_frame_takes_out_the_carrier_of_a_decaying_qubit():
    H = x * Z / 2 + 1e6 * (sp.cos(w * t) * X + sp.sin(w * t) * Y)
    frame, jumps = sp.diag(sp.exp(-sp.I * w * t / 2), sp.exp(sp.I * w * t / 2)), [1e3 * sigma_minus]
    model = from_hamiltonian(H, x, ground, t, excited, {t: 3e-6, w: 3e10}, jumps=jumps, frame=frame)
    assert_allclose(ours(model, 3e10 + 7e5)[::3], [0.32622520259, 0.435199908e-12], 1e-8)


def test_closed_forms_are_kept_where_there_are_some():
    rate, length = sp.symbols("g tau", positive=True)
    echo = from_sequence(
        [(x * Z / 2, length), X, (x * Z / 2, 2 * length)], x, PLUS, PLUS, {length: 1}
    )
    assert tm.verify(echo.formula("probability"), sp.cos(x * length / 2) ** 2, {x: (-9, 9)})
    assert tm.verify(precessing(x * sp.cos(t), 2).formula("qfi"), sp.sin(t) ** 2)
    jumps = [sp.sqrt(rate) * sigma_minus, sp.sqrt(rate / 3) * sigma_minus.T, Z / 2]
    model = from_hamiltonian(x * Z / 2, x, PLUS, length, PLUS, {length: 2, rate: 0.3}, jumps=jumps)
    for quantity in ("probability", "qfi"):
        value = model.formula(quantity).subs({x: 0.7, length: 2, rate: 0.3})
        assert_allclose(getattr(model, quantity)(0.7), float(value), 1e-12)


def test_a_narrow_line_in_a_wide_prior_is_found():
    pulse = sp.exp(-(((t - 200) / 50) ** 2)) * sp.sqrt(sp.pi) / 100  # a smooth pi pulse
    model = from_hamiltonian((x - 7.3) * Z / 2 + pulse * X, x, ground, t, excited, {t: 400})
    marks = model.landmarks(5, 9)
    assert 0.02 < np.diff(marks).max() <= 0.04
    steady = damped((x - 73.21) * Z / 2 + w * X, w=0.01, g=0.01, t=1e6)
    assert abs(tm.posterior(steady, tm.Uniform(60, 100), 45, 100).mean() - 73.21) < 1e-6
    assert np.diff(damped(w=1, g=0, t=3).landmarks_along(t, 0, 100, x=[1, 40])).max() < 0.4


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: damped(sp.I * x * X, g=1, t=1), "H must be Hermitian"),
        (lambda: damped(x * Z + sp.sin(t) * sigma_minus, g=1, t=1), "H must be Hermitian"),
        (lambda: damped(w=1, g=-1, t=1), "rate must be zero or positive"),
        (lambda: damped(X, x, t=1).probability(-1), "rate must be zero or positive"),
        (lambda: damped(w=1, g=1, t=-1), "duration or time must be zero or positive"),
        (lambda: damped(w=1, g=1, t=1).cfi(1e9), "too many oscillations"),
        (lambda: damped(w=1, g=0, t=1e7).landmarks(0, 10), "too many oscillations"),
        (lambda: damped(w=1, g=1, t=1).formula("qfi"), "no closed form.*couples"),
        (lambda: precessing(x * sp.cos(1e9 * t), 1).cfi(1), "too many oscillations"),
        (lambda: precessing(x / t, 1).cfi(1), "singularity"),
        (lambda: damped(x * Z + t * X, g=0, t=1).formula("qfi"), "changes with time"),
        (lambda: from_hamiltonian(x * sp.cos(t) * Z, x, PLUS, 2, PLUS, {t: 2}), "pass time=t"),
        (lambda: from_hamiltonian(x * Z, x, PLUS, 2, PLUS, jumps=Z), "jumps must be a list"),
        (lambda: from_hamiltonian(x * Z, x, PLUS, t, PLUS, jumps=[Z]), "t has no value"),
        (lambda: from_sequence([(x * Z, 1), X + Z], x, PLUS, PLUS), "must be unitary"),
        (lambda: from_sequence([(x * Z, 1), sigma_minus], x, PLUS, PLUS), "must be unitary"),
        (lambda: from_sequence([(x * Z, 1), (Z, -1)], x, PLUS, PLUS), "duration .* positive"),
        (lambda: from_sequence([(x * Z, "1")], x, PLUS, PLUS), r"duration in steps\[0\]"),
        (lambda: from_sequence([(x * Z, 1j)], x, PLUS, PLUS), "real and finite"),
        (lambda: from_hamiltonian(x * t * Z, x, PLUS, tau, PLUS, {tau: 1}), "the running time"),
        (lambda: from_sequence([(1, x * Z)], x, PLUS, PLUS), r"steps\[0\]"),
        (lambda: from_sequence([(x * t * Z, 1)], x, PLUS, PLUS), "pass time=t"),
        (lambda: from_sequence([], x, PLUS, PLUS), "steps must be a list"),
        (lambda: from_sequence([X], x, PLUS, PLUS), "must depend on its unknown"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("jumps", [[], [sigma_minus / 2]])
def test_many_points_at_once_agree_with_each_alone(jumps):
    H = x * Z / 2 + g * sp.cos(3 * t) * X
    model = from_hamiltonian(H, x, ground, t, excited, {t: [1, 2], g: 0.7}, jumps=jumps)
    many = np.linspace(0, 6, 400)[:, None]
    together, alone = model.information(many, g)[::133], model.information(many[::133], g)
    assert_allclose(together, alone, 1e-8, 1e-13)
    assert_allclose(model.state(many)[::133], model.state(many[::133]), atol=1e-10)
    assert model.qfi(np.empty((0, 1))).shape == (0, 2)


def test_a_train_of_pulses_written_as_a_sum():
    k = sp.Symbol("k", integer=True)
    train = precessing(x * sp.Sum((-1) ** k * sp.exp(-(((t - k) / 0.01) ** 2)), (k, 1, 3)), 9)
    assert_allclose(train.qfi(0.1), np.pi / 10**4, 1e-9)
    assert abs(train.landmarks_along(t, 0, 9, 0.1) - 2).min() < 1e-12


def test_a_pulse_whose_area_does_not_depend_on_its_length():
    model = from_sequence([(sp.sin(sp.pi * t / x) ** 2 / x * X, x)], x, ground, excited, time=t)
    assert_allclose([model.probability(0.7), model.qfi(0.7)], [np.sin(0.5) ** 2, 0], atol=1e-10)


def test_whole_turns_do_not_hide_a_weak_drive():
    model = from_hamiltonian(x * Z / 2 + sp.exp(-t / 3) * X / 100, x, ground, t, excited, {t: 60})
    detuning = 6.7014  # a step of a 16th of the time makes four turns

    def motion(s, ket):  # in the frame of the splitting
        drive = np.exp(-s / 3 + 1j * detuning * s) / 100
        return -1j * np.array([drive * ket[1], drive.conjugate() * ket[0]])

    ket = solve_ivp(motion, (0, 60), [0j, 1], "DOP853", rtol=1e-13, atol=1e-16).y[:, -1]
    corner = ket[0] * ket[1].conjugate() * np.exp(-60j * detuning)
    assert abs(model.state(detuning)[0, 1] - corner) < 1e-9


@pytest.mark.parametrize("jumps", [[], [sigma_minus / 2]])
@pytest.mark.parametrize("switch", [1, x])
def test_many_times_at_once_agree_with_each_alone(switch, jumps):
    H = x * Z / 2 + g * sp.Piecewise((sp.cos(t), t < switch), (-1, True)) * X
    times = np.array([2, 0, 1, 3, 1, 0.5])
    model = from_hamiltonian(H, x, ground, t, excited, {t: times, g: [[1], [2]]}, jumps=jumps)
    together = model.gradient(1, t, g)[1]
    for i in (0, 3, 5):
        assert_allclose(together[i], model.replace(t=times[i], g=2).gradient(1, t, g), 1e-9)


def test_a_series_keeps_the_digits_where_a_state_is_pure():
    H, jumps = x * (2 + sp.cos(t)) * X / 2, [Z / 9]
    model = from_hamiltonian(H, x, ground, t, excited, {t: 1}, jumps=jumps)
    many = np.r_[0, 1e-9, 1e-5, np.linspace(-6, 6, 200)]
    for information in (model.cfi, model.qfi):
        assert_allclose(information(many)[:4], information(many[:4]), 1e-9)


def test_a_positive_time_may_be_zero():
    time, rate = tm.symbolic.t, tm.symbolic.g
    model = from_hamiltonian(x * rate * Z / 2, x, PLUS, time, PLUS, {time: [0, 2], rate: 1})
    assert_allclose(model.cfi(0.3), [0, 4])
    echo = from_sequence([(x * Z, time), X, (x * Z / 2, time)], x, PLUS, PLUS, {time: [0, 2]})
    assert_allclose(echo.qfi(0.3), [0, 4])
    for controls in ({"t": -1}, {"g": 0}):
        with pytest.raises(ValueError, match="must be positive, as its symbol is"):
            model.replace(**controls)


def test_operators_from_numpy_and_qutip():
    class Qobj:  # as much of QuTiP's as is used
        dims = [[2], [2]]

        def full(self):
            return np.array([[0, 1], [1, 0j]])

    steps, jumps = [(x * Z / 2, 1), Qobj(), (x * Z / 2, 3)], np.array([np.diag([0.5, -0.5])])
    assert_allclose(from_sequence(steps, x, PLUS, PLUS, jumps=jumps).qfi(0.3), 4 * np.exp(-4))


def test_an_infinite_slope_is_refused_but_does_not_stop_inference():
    ket = [sp.sqrt(x), sp.sqrt(1 - x)]
    model = from_hamiltonian(Z, x, ket, 1, excited, domain=(0, 1), jumps=[sigma_minus])
    assert_allclose(tm.posterior(model, tm.Uniform(0, 1), 2, 10).modes(), 0.2 * np.e)
    with pytest.raises(ValueError, match="no finite slope"):
        model.cfi([0, 0.5])


@pytest.mark.parametrize("jumps", [[], [sigma_minus]])
def test_the_slope_of_a_root_at_the_ends_of_its_domain(jumps):
    def model(click):
        ket = [sp.sqrt(x - 1), sp.sqrt(2 - x)]
        return from_hamiltonian(0 * Z, x, ket, 1, click, domain=(1, 2), jumps=jumps)

    assert_allclose(model(excited).slope([1, 1.5, 2]), np.exp(-len(jumps)), 1e-8)
    assert model(PLUS).slope([1, 2]).tolist() == [np.inf, -np.inf]
    assert_allclose(model(np.array([1, 1j]) / np.sqrt(2)).slope([1, 2]), 0, atol=1e-8)


def test_a_million_radians_are_right_or_refused():
    chirped = precessing(x / (2 * sp.sqrt(t)), 1)
    assert abs(chirped.probability(1e6) - np.cos(5e5) ** 2) < 1e-9
    resonant = x * Z / 2 + g * (sp.cos(1e6 * t) * X + sp.sin(1e6 * t) * Y)
    for times in (1, np.linspace(0.01, 1, 100)):  # the legs of one path count together
        with pytest.raises(ValueError, match="too many oscillations"):
            from_hamiltonian(resonant, x, PLUS, t, excited, {t: times, g: 2e-8}).probability(1e6)
    with pytest.raises(ValueError, match="too many oscillations"):
        precessing(x * t, 1).probability(1e10)


def test_each_step_and_setting_meets_its_own_switches():
    steps = [(x * sp.sign(sp.sin(w * t)) * Z / 2, sp.pi / 3), X] * 50
    model = from_sequence(steps, x, PLUS, PLUS, {w: [3, 6, 9]}, time=t)
    expected = (50 * np.pi / 3 * np.array([1, 0, 1 / 3])) ** 2
    assert_allclose(model.qfi([[0.1], [0.2]]), [expected] * 2, 1e-9, 1e-15)


def test_slopes_where_a_switch_meets_another_or_the_end_of_a_step():
    at, pulse = 1 + np.array([0, -2e-16, 1e-13, 1e-12, 1e-10, -1e-8]), sp.Heaviside(x - t) * X / 2
    halves = from_sequence([(pulse, 1), (pulse, 1)], x, ground, excited, time=t)
    assert_allclose(halves.slope(at), np.sin(at) / 2, rtol=1e-8)
    handed_over = from_hamiltonian(pulse + pulse.subs(x, 1), x, ground, t, excited, {t: 2})
    assert_allclose(handed_over.slope(at), np.sin(at + 1) / 2, rtol=1e-8)


@pytest.mark.parametrize("quantum", [False, True])
def test_what_an_echo_cancels_confounds_nothing(quantum):
    half = (x * sp.sin(t) + g) * Z / 2, sp.pi
    echo = from_sequence([half, X, half], x, PLUS, PLUS, {g: 0.37}, time=t)
    assert_allclose(tm.fisher_matrix(echo, 0.1, [g], quantum).variance, [1 / 16, np.inf])


def test_a_time_or_a_loss_that_would_be_ignored_is_refused():
    with pytest.raises(ValueError, match="tau would be held fixed"):
        from_hamiltonian(x * sp.cos(tau) * Z, x, PLUS, 2 * tau, PLUS, {tau: 1})
    with pytest.raises(ValueError, match="value would not be used"):
        from_sequence([(x * sp.cos(t) * Z, 2)], x, PLUS, PLUS, {t: 1}, time=t)
    with pytest.raises(ValueError, match="Hermitian"):
        from_sequence([(1e7 * x * Z - sp.diag(1e-3j, 0), 5)], x, PLUS, PLUS).probability(1)


def test_a_phase_may_be_a_root_of_minus_one():
    phases = sp.root(-1, 3), sp.exp(sp.I * sp.pi / 3)
    models = [from_hamiltonian(x * X, x, ground, 2, excited, jumps=[X + c * Z]) for c in phases]
    assert models[0].probability(0.4) == pytest.approx(models[1].probability(0.4))


def test_the_formula_is_derived_from_a_copy_of_the_controls():
    times = np.array([1.0, 2])
    model = from_sequence([(x * Z, tau)], x, PLUS, PLUS, {tau: times})
    times[:] = -1
    assert float(model.formula("probability").subs({x: 1, tau: 1})) == pytest.approx(np.cos(1) ** 2)


def test_the_rounding_of_an_echo_makes_no_modes():
    steps = [(x * Z / 2, 1.3), X, (x * Z / 2, 1.3)]
    echo = from_sequence(steps, x, [0.6, 0.8], sp.Matrix([1, sp.I]) / sp.sqrt(2))
    with pytest.raises(ValueError, match="flat"):
        tm.posterior(echo, tm.Uniform(0, 3), 3, 10).modes()


def test_a_hamiltonian_may_switch_between_whole_matrices():
    rate, clock = sp.symbols("rate clock", real=True)
    turn, plus = sp.diag(rate, -rate) / 2, sp.Matrix([1, 1]) / sp.sqrt(2)
    H = sp.Piecewise((turn, clock < 1), (-turn, True))
    model = tm.Model.from_hamiltonian(H, rate, plus, clock, click=plus, controls={clock: 1.5})
    assert model.probability(2) == pytest.approx(np.cos(0.5) ** 2)
    assert model.qfi(2) == pytest.approx(0.25)


def test_a_pulse_too_short_for_the_clock_is_refused():
    rate, clock = sp.symbols("rate clock", real=True)
    flip = sp.Matrix([[0, 1], [1, 0]]) * rate * (1 + clock / 10**20) / 2

    def flipped(length, angle):
        steps = [(sp.zeros(2), 100), (flip, length)]
        model = tm.Model.from_sequence(steps, rate, [1, 0], click=[0, 1], time=clock)
        return model.probability(angle / length)

    assert flipped(1e-6, 1) == pytest.approx(np.sin(0.5) ** 2, rel=1e-7)
    assert flipped(1e-12, 1e-12) < 1e-24  # too weak for the rounding to matter
    with pytest.raises(ValueError, match="clock is rounded"):
        flipped(1e-12, 1)
