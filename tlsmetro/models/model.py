"""The model that users hold: a solver, values for its controls, and checks on all input.

SymPy is imported only by the methods that need it, so a model without a formula does not wait.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .function import Code, Function
from .points import Places, Point, flat
from .quantities import READOUT, from_parts
from .response import Response
from .solver import Solver

if TYPE_CHECKING:
    import sympy as sp

    MatrixLike: TypeAlias = sp.MatrixBase | Sequence[Any] | np.ndarray

Controls = Mapping[Any, ArrayLike] | None
Domain = tuple[float, float] | None
Values: TypeAlias = float | Array  # a float for a single x and setting


class Model:
    """A two-level system measured once: the probability of a click as a function of an unknown x.

    Use :class:`Rabi`, :class:`Ramsey` or :class:`Thermometer`, or make your own with
    :meth:`from_probability`, :meth:`from_state`, :meth:`from_hamiltonian`, :meth:`from_sequence`
    or :meth:`from_function`. A model is immutable. Its controls may be arrays, and every method
    broadcasts x against them.

    Parameters
    ----------
    response : Response
        The physics, for a model that is written as a class.
    **controls : float or array
        The settings of the experiment.

    Examples
    --------
    >>> import tlsmetro as tm
    >>> model = tm.Rabi(b0=[1, 2])
    >>> model.shape, model.probability(2.0).round(4)
    ((2,), array([0.6469, 0.7321]))
    """

    __slots__ = ("_controls", "_shape", "_solver", "_values")

    def __init__(self, response: Response | Solver, /, **controls: ArrayLike) -> None:
        solver = response if isinstance(response, Solver) else Code(response, controls)
        if solver.unknown in controls:
            raise ValueError(f"{solver.unknown} is the unknown, so it cannot be a control too")
        self._solver, self._values, self._controls, shapes = solver, {}, {}, {}
        for name, given in controls.items():
            value = solver.checks.get(name, _checks.real)(name, given)
            if value.ndim:
                value, shapes[name] = value.copy(), value.shape
                value.flags.writeable = False
            self._values[name] = value[()]  # NumPy's own numbers, which may be divided by zero
            self._controls[name] = value if value.ndim else float(value)
        self._shape = _checks.broadcast(**shapes) if shapes else ()
        if solver.has_readout:
            total = np.asarray(sum(_checks.fraction(name, controls[name]) for name in READOUT))
            _checks.require(" + ".join(READOUT), total, total < 1, "less than 1")

    @staticmethod
    def from_probability(
        expr: sp.Expr,
        x: sp.Symbol,
        controls: Controls = None,
        *,
        domain: Domain = None,
        label: str | None = None,
        time: sp.Expr | None = None,
    ) -> Model:
        """A model from a formula for its click probability. It has a CFI, but no state or QFI.

        Parameters
        ----------
        expr : sympy.Expr
            The probability of a click. All symbols are real, and their assumptions are enforced.
        x : sympy.Symbol
            The unknown.
        controls : dict, optional
            A value, or an array of them, for each other symbol.
        domain : (float, float), optional
            The range that x may take. By default, all that its assumptions allow.
        label : str, optional
            Plain text that names x on the axes of plots.
        time : sympy.Expr, optional
            How long a shot takes, for information per unit time. By default, a control named t.

        Returns
        -------
        Model

        Examples
        --------
        >>> import sympy as sp, tlsmetro as tm
        >>> x, t = sp.symbols("x t")
        >>> model = tm.Model.from_probability((1 - sp.cos(x * t)) / 2, x, controls={t: 3})
        >>> round(model.cfi(0), 9)
        9.0
        """
        from .draft import Draft

        draft = Draft(x, _mapping(controls), domain, _plain(label))
        return Model(draft.from_probability(expr, time), **draft.values)

    @staticmethod
    def from_state(
        state: MatrixLike,
        x: sp.Symbol,
        click: MatrixLike,
        controls: Controls = None,
        *,
        domain: Domain = None,
        label: str | None = None,
        time: sp.Expr | None = None,
    ) -> Model:
        """A model from a formula for the state that is measured: p = tr(click rho).

        Parameters
        ----------
        state : matrix
            A ket or a 2 x 2 density matrix, ordered (excited, ground). Write i as ``sympy.I``.
        x : sympy.Symbol
            The unknown.
        click : matrix
            The ket, or the operator, of the outcome that counts as a click.
        controls, domain, label, time : optional
            As in :meth:`from_probability`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import sympy as sp, tlsmetro as tm
        >>> x, g = sp.symbols("x g")
        >>> c = sp.exp(-2 * sp.I * x - g)
        >>> rho = sp.Matrix([[1, c], [sp.conjugate(c), 1]]) / 2
        >>> model = tm.Model.from_state(rho, x, click=sp.ones(2) / 2, controls={g: 0.5})
        >>> model.formula("qfi").simplify(), round(model.qfi(0.3), 4)
        (4*exp(-2*g), 1.4715)
        """
        from .draft import Draft

        draft = Draft(x, _mapping(controls), domain, _plain(label))
        return Model(draft.from_state(state, click, time), **draft.values)

    @staticmethod
    def from_hamiltonian(
        H: MatrixLike,
        x: sp.Symbol,
        initial: MatrixLike,
        time: sp.Expr | float = 1,
        click: MatrixLike | None = None,
        controls: Controls = None,
        *,
        jumps: Sequence[MatrixLike] = (),
        frame: MatrixLike | None = None,
        domain: Domain = None,
        label: str | None = None,
    ) -> Model:
        """A model from a Hamiltonian, and from any decay that acts beside it.

        The state obeys ``rho' = -i [H, rho] + sum(J rho J^+ - {J^+ J, rho}/2)`` over the jumps J.
        A constant H without jumps is solved in closed form. Anything else is solved numerically,
        with its derivatives, to 1e-8 or better.

        Parameters
        ----------
        H : matrix
            The 2 x 2 Hamiltonian, in angular frequency. It may depend on `time` in any way.
        x : sympy.Symbol
            The unknown. It may sit in `H`, `initial`, `time` or a jump.
        initial : matrix
            The ket or density matrix at time 0.
        time : float or sympy.Expr
            How long the state evolves. If `H` or a jump changes with time, this is the symbol for
            time, and its value in `controls` is the moment of the measurement.
        click : matrix
            The ket, or the operator, of the outcome that counts as a click.
        controls, domain, label : optional
            As in :meth:`from_probability`.
        jumps : list of matrices, optional
            Lindblad operators with their rates, such as ``sqrt(gamma) * sigma_minus``.
        frame : matrix, optional
            A unitary R, with psi = R psi_rotating, that takes out a fast rotation. Where it makes
            H constant it gives a closed form. All other arguments stay in the frame of `H`.

        Returns
        -------
        Model

        Examples
        --------
        >>> import tlsmetro as tm
        >>> from tlsmetro.symbolic import excited, ground, sigma_minus, sigma_x, sigma_z, t, x
        >>> H = x * sigma_z / 2 + sigma_x
        >>> model = tm.Model.from_hamiltonian(
        ...     H, x, ground, t, click=excited, controls={t: 3}, jumps=[sigma_minus]
        ... )
        >>> round(model.probability(0.7), 6), round(model.qfi(0.7), 6)
        (0.326225, 0.4352)
        """
        from .experiment import Experiment

        draft = Experiment(x, _mapping(controls), domain, _plain(label))
        return Model(draft.from_hamiltonian(H, initial, time, click, jumps, frame), **draft.values)

    @staticmethod
    def from_sequence(
        steps: Sequence[MatrixLike | tuple[MatrixLike, sp.Expr | float]],
        x: sp.Symbol,
        initial: MatrixLike,
        click: MatrixLike,
        controls: Controls = None,
        *,
        jumps: Sequence[MatrixLike] = (),
        time: sp.Symbol | None = None,
        domain: Domain = None,
        label: str | None = None,
    ) -> Model:
        """A model from a sequence of pulses and waits. It is solved numerically, to 1e-8 or better.

        Parameters
        ----------
        steps : list
            In order of time. Each is a unitary, which acts at once, or a pair (H, duration).
        x : sympy.Symbol
            The unknown. It may sit in a step, a duration, `initial` or a jump.
        initial, click, jumps
            As in :meth:`from_hamiltonian`. The jumps act whenever time passes.
        controls, domain, label : optional
            As in :meth:`from_probability`.
        time : sympy.Symbol, optional
            The clock, which starts at 0 and runs through all the steps. It needs no value.

        Returns
        -------
        Model

        Examples
        --------
        An echo is deaf to a static field, and hears one that turns over with it.

        >>> import sympy as sp, tlsmetro as tm
        >>> from tlsmetro.symbolic import sigma_x, sigma_z, t, x
        >>> plus = sp.Matrix([1, 1]) / sp.sqrt(2)
        >>> for H in (x * sigma_z / 2, x * sp.sin(t) * sigma_z / 2):
        ...     steps = [(H, sp.pi), sigma_x, (H, sp.pi)]
        ...     print(round(tm.Model.from_sequence(steps, x, plus, plus, time=t).qfi(0.1), 8))
        0.0
        16.0
        """
        from .experiment import Experiment

        draft = Experiment(x, _mapping(controls), domain, _plain(label))
        return Model(draft.from_sequence(steps, initial, click, jumps, time), **draft.values)

    @staticmethod
    def from_function(
        p: Callable[..., ArrayLike],
        resolution: float,
        controls: Controls = None,
        *,
        domain: Domain = None,
        label: str | None = None,
        time: str | None = None,
    ) -> Model:
        """A model from Python code for its click probability, such as a call to another solver.

        Its equations are not known, so its slopes are finite differences. It has no QFI.

        Parameters
        ----------
        p : callable
            ``p(x, **controls)``. It gets a flat array of x, and returns one of the same shape.
            A control comes as one number, or as an array like x.
        resolution : float
            The width in x of the narrowest line, fringe or step of p. Inference looks that closely.
        controls : dict, optional
            A value, or an array of them, for each keyword of `p`.
        domain, label : optional
            As in :meth:`from_probability`.
        time : str, optional
            The control that is the length of a shot. By default, the one named t.

        Returns
        -------
        Model

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> def fringe(x, t):
        ...     return np.sin(x * t / 2) ** 2
        >>> model = tm.Model.from_function(fringe, resolution=0.5, controls={"t": 2})
        >>> round(model.cfi(0.3), 6)
        4.0
        """
        response, values = Function(p), {str(k): value for k, value in _mapping(controls).items()}
        response.resolution, response.label = resolution, _plain(label) or "x"
        if domain is not None:
            response.domain = domain
        if time is not None:
            response.time = _checks.choice("time", time, values)
        return Model(response, **values)

    @property
    def solver(self) -> Solver:
        """What computes the numbers, for the package's own use. :meth:`replace` keeps it."""
        return self._solver

    @property
    def controls(self) -> Mapping[str, Values]:
        """The settings by name, read-only: a float or an array for each."""
        return MappingProxyType(self._controls)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the controls broadcast."""
        return self._shape

    @property
    def unknown(self) -> sp.Symbol:
        """The symbol for x in :meth:`formula`."""
        return self._symbol(self._solver.unknown)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        """The symbol for each control, by name. Its assumptions say if it must be whole."""
        return {name: self._symbol(name) for name in self._controls}

    @property
    def domain(self) -> tuple[float, float]:
        """The range (low, high) that x may take."""
        return self._solver.domain

    @property
    def label(self) -> str:
        """An axis label for x, ready for matplotlib: a user's dollar signs are escaped."""
        return self._solver.label

    @property
    def time(self) -> str | None:
        """The name of the one control that sets the length of a shot, or None."""
        return self._solver.time

    @property
    def duration(self) -> Values | None:
        """How long one shot takes at each setting, or None if the model does not say."""
        return self._solver.duration(self._values)

    @property
    def noise(self) -> float:
        """The absolute error of p beyond rounding: 0 for a formula, and more for a solver."""
        return self._solver.noise

    @property
    def has_state(self) -> bool:
        """Whether the model has a quantum state, and so an SLD and a QFI."""
        return self._solver.has_state

    @property
    def has_steps(self) -> bool:
        """Whether the formula has cases or step functions, so that p may jump at a landmark."""
        return self._solver.has_steps

    def replace(self, /, **controls: ArrayLike) -> Self:
        """The same model with some controls changed.

        Parameters
        ----------
        **controls : float or array
            The new values, by name.

        Returns
        -------
        Model

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Thermometer().replace(gap=2)
        Thermometer(gap=2.0, gamma_tau=inf)
        """
        for name in controls:
            _checks.choice("a control", name, self._controls)
        changed = object.__new__(type(self))
        Model.__init__(changed, self._solver, **self._controls | controls)
        return changed

    def with_readout(self, false_positive: ArrayLike = 0, false_negative: ArrayLike = 0) -> Model:
        """The model seen through a detector that errs.

        A click then has probability ``false_positive (1 - p) + (1 - false_negative) p``. This
        lowers the CFI and leaves the state, SLD and QFI alone.

        Parameters
        ----------
        false_positive, false_negative : float or array
            The chances of a click that should not be, and of missing one that should.

        Returns
        -------
        Model
            It has the two rates as controls.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Ramsey().with_readout(false_positive=0.02).probability(0), 9)
        0.02
        """
        rates = dict(zip(READOUT, (false_positive, false_negative), strict=True))
        if not self._solver.has_readout:
            if clash := self._controls.keys() & rates:
                raise ValueError(f"with_readout needs the name {clash.pop()}; rename that control")
            return Model(self._solver.with_readout, **self._controls, **rates)
        second = self.replace(**rates).controls  # a second detector reads the first
        contrast = 1 - sum(second[name] for name in READOUT)
        return self.replace(**{n: second[n] + contrast * self._controls[n] for n in READOUT})

    @overload
    def probability(self, x: np.ndarray | list) -> Array: ...
    @overload
    def probability(self, x: ArrayLike) -> Values: ...
    def probability(self, x: ArrayLike) -> Values:
        """The probability p of a click.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey(t=2).probability([0, 1]).round(4)
        array([0.    , 0.7081])
        """
        return self._evaluate("probability", x)[0]

    @overload
    def probabilities(self, x: np.ndarray | list) -> tuple[Array, Array]: ...
    @overload
    def probabilities(self, x: ArrayLike) -> tuple[Values, Values]: ...
    def probabilities(self, x: ArrayLike) -> tuple[Values, Values]:
        """The probabilities of a click and of none, so that a tiny 1 - p keeps its digits.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        p, 1 - p : float or ndarray

        Examples
        --------
        >>> import numpy as np, tlsmetro as tm
        >>> "%.3g and %.3g" % tm.Ramsey(t=1).probabilities(np.pi - 2e-10)
        '1 and 1e-20'
        """
        click, rest = self._evaluate("probabilities", x)
        return click, rest

    @overload
    def slope(self, x: np.ndarray | list) -> Array: ...
    @overload
    def slope(self, x: ArrayLike) -> Values: ...
    def slope(self, x: ArrayLike) -> Values:
        """The derivative dp/dx.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Ramsey(t=2).slope(1), 4)
        0.9093
        """
        return self._evaluate("slope", x)[0]

    def gradient(self, x: ArrayLike, *controls: str | sp.Symbol) -> Array:
        """The derivatives of p along x and along some controls.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.
        *controls : str or sympy.Symbol
            The controls.

        Returns
        -------
        ndarray of shape (..., 1 + len(controls))
            The derivative along x comes first.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey(t=2).gradient(1, "phase").round(4)
        array([0.9093, 0.4546])
        """
        return np.stack(self._evaluate("slope", x, *map(self.control_name, controls)), axis=-1)

    @overload
    def cfi(self, x: np.ndarray | list) -> Array: ...
    @overload
    def cfi(self, x: ArrayLike) -> Values: ...
    def cfi(self, x: ArrayLike) -> Values:
        """The classical Fisher information of one shot, p'^2/(p (1 - p)).

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        float or ndarray
            Where the formula is 0/0, its limit along x. Where it diverges, ``inf``.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey(t=[1, 2]).cfi(0)
        array([1., 4.])
        """
        return abs(self._evaluate("cfi", x)[0])

    @overload
    def qfi(self, x: np.ndarray | list) -> Array: ...
    @overload
    def qfi(self, x: ArrayLike) -> Values: ...
    def qfi(self, x: ArrayLike) -> Values:
        """The quantum Fisher information of one shot, tr(rho L^2), which no measurement beats.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import tlsmetro as tm
        >>> round(tm.Ramsey(t=2, t2=2).qfi(0), 4)
        0.5413
        """
        return abs(self._evaluate("qfi", x)[0])

    def information(self, x: ArrayLike, *unknowns: str | sp.Symbol, quantum: bool = False) -> Array:
        """The Fisher matrix of one shot at each setting, when some controls are unknown too.

        :func:`fisher_matrix` sums it over the settings, and gives the bounds that follow.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.
        *unknowns : str or sympy.Symbol
            The controls that are unknown, at their present values.
        quantum : bool
            Whether to give Re tr(rho L_a L_b) in place of (dp/da)(dp/db)/(p (1 - p)).

        Returns
        -------
        ndarray of shape (..., n, n)
            The row and column of x come first.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey(t=2).information(0.3, "phase").round(6)
        array([[4., 2.],
               [2., 1.]])
        """
        names = [self.control_name(control, "each of unknowns") for control in unknowns]
        entries = np.stack(self._evaluate("qfi" if quantum else "cfi", x, *names), axis=-1)
        return entries.reshape(entries.shape[:-1] + (1 + len(names),) * 2)

    def state(self, x: ArrayLike) -> NDArray[np.complex128]:
        """The density matrix rho that is measured, ordered (excited, ground).

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        ndarray of shape (..., 2, 2)

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Thermometer().state(1).real.round(4)
        array([[0.2689, 0.    ],
               [0.    , 0.7311]])
        """
        return self._matrix("state", x)

    def bloch(self, x: ArrayLike) -> Array:
        """The Bloch vector r, with rho = (1 + r . sigma)/2.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        ndarray of shape (..., 3)

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Rabi().bloch(2).round(3)
        array([ 0.942,  0.164, -0.294])
        """
        excited, ground, real, imaginary = self._evaluate("state", x)
        return np.stack([2 * real, -2 * imaginary, excited - ground], axis=-1)

    def sld(self, x: ArrayLike) -> NDArray[np.complex128]:
        """The symmetric logarithmic derivative L, with rho' = (L rho + rho L)/2.

        A pure state has many, and this is the usual choice, 2 rho'.

        Parameters
        ----------
        x : float or array
            The unknown. It broadcasts against the controls.

        Returns
        -------
        ndarray of shape (..., 2, 2)

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Thermometer().sld(1).real.diagonal().round(4)
        array([ 0.7311, -0.2689])
        """
        return self._matrix("sld", x)

    def sample(
        self, x: ArrayLike, shots: ArrayLike, rng: int | np.random.Generator | None = None
    ) -> int | NDArray[np.int64]:
        """Simulated numbers of clicks.

        Parameters
        ----------
        x : float or array
            The true value of the unknown.
        shots : int or array
            The shots at each setting. It broadcasts against x and the controls.
        rng : int or numpy.random.Generator, optional
            A seed or a generator.

        Returns
        -------
        int or ndarray

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey(t=[0, 1]).sample(3.14159, shots=20, rng=1)
        array([ 0, 20])
        """
        p, trials = self.probability(x), _checks.whole("shots", shots).astype(np.int64)
        _checks.broadcast(shots=trials.shape, x=np.shape(x), controls=self._shape)
        return np.random.default_rng(rng).binomial(trials, p)

    def formula(self, quantity: str) -> sp.Expr | sp.ImmutableMatrix:
        """A quantity in SymPy. A model with no closed form raises a ValueError that says why.

        Parameters
        ----------
        quantity : {"probability", "slope", "cfi", "qfi", "state", "sld"}

        Returns
        -------
        sympy.Expr or sympy.ImmutableMatrix
            It is written in :attr:`unknown` and :attr:`symbols`, with no values put in.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Ramsey().formula("qfi")
        t**2*exp(-2*t/T_2)
        """
        _checks.choice("quantity", quantity, ("probability", "slope", "cfi", "qfi", "state", "sld"))
        if not self.has_state:
            _refuse_if_quantum(quantity)
        return self._solver.formula(quantity)

    def landmarks(self, low: float, high: float) -> Array:
        """The places where p may have a narrow resonance, step or kink. Inference looks there.

        A formula gives these places themselves, with points on the flanks of a line that has no
        tails. Any other model gives a grid on which no line can hide, if the range is finite.

        Parameters
        ----------
        low, high : float
            The range of x.

        Returns
        -------
        ndarray
            The landmarks of all the settings, sorted.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Rabi(omega=[3, 7, 11]).landmarks(0, 10).round(9)
        array([3., 7.])
        """
        return np.unique(self.landmarks_by_setting(low, high)[1])

    def landmarks_by_setting(self, low: float, high: float) -> Places:
        """The :meth:`landmarks` of each setting.

        Parameters
        ----------
        low, high : float
            The range of x.

        Returns
        -------
        index, x : ndarray
            Flat, and in no order. ``index`` numbers the settings as ``ravel`` does.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Rabi(omega=[11, 7]).landmarks_by_setting(0, 10)
        (array([1]), array([7.]))
        """
        return self._landmarks(self._solver.unknown, low, high, self._values)

    def landmarks_along(
        self, control: str | sp.Symbol, low: float, high: float, x: ArrayLike
    ) -> Array:
        """The :meth:`landmarks` of p as a control varies, and x does not.

        Parameters
        ----------
        control : str or sympy.Symbol
            The control that varies.
        low, high : float
            Its range.
        x : float or array
            The unknown. It broadcasts against the other controls.

        Returns
        -------
        ndarray
            The landmarks of every x and setting, sorted.

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Rabi().landmarks_along("omega", 0, 10, x=[2, 5]).round(9)
        array([2., 5.])
        """
        at, name = self._point(x), self.control_name(control)
        del at[name]
        return np.unique(self._landmarks(name, low, high, at)[1])

    def control_name(self, control: str | sp.Symbol, argument: str = "a control") -> str:
        """The name of a control, from its name or its symbol.

        Parameters
        ----------
        control : str or sympy.Symbol
        argument : str
            What an error calls `control`, if it is none of the model's.

        Returns
        -------
        str

        Examples
        --------
        >>> import tlsmetro as tm
        >>> tm.Rabi().control_name(tm.symbolic.b0)
        'b0'
        """
        if not isinstance(control, str):
            names = {symbol.name: name for name, symbol in self.symbols.items()}
            control = names.get(getattr(control, "name", ""), control)
        return _checks.choice(argument, control, self._controls)

    def _symbol(self, name: str) -> sp.Symbol:
        import sympy as sp

        return self._solver.symbols.get(name, sp.Symbol(name, real=True))

    def _point(self, x: ArrayLike) -> Point:
        """x, once checked, and the controls."""
        solver = self._solver
        name, (low, high) = solver.unknown, solver.domain
        called = f"x ({name})"
        x = solver.checks.get(name, _checks.real)(called, x)
        if low > -np.inf or high < np.inf:
            _checks.require(called, x, (x >= low) & (x <= high), f"in {solver.domain}")
        if self._shape and x.ndim:
            _checks.broadcast(x=x.shape, controls=self._shape)
        return {name: x[()], **self._values}

    def _evaluate(self, quantity: str, x: ArrayLike, *others: str) -> Any:
        """The real parts of a quantity: floats, or arrays of the shape of x and the controls."""
        if not self._solver.has_state:
            _refuse_if_quantum(quantity)
        results = self._solver.evaluate(quantity, self._point(x), others)
        if quantity in ("probability", "probabilities"):  # rounding may step outside [0, 1]
            results = np.minimum(np.maximum(results, 0.0), 1.0)
        return results if results.ndim > 1 else results.tolist()

    def _matrix(self, quantity: str, x: ArrayLike) -> NDArray[np.complex128]:
        return np.moveaxis(np.array(from_parts(self._evaluate(quantity, x), 1j)), (0, 1), (-2, -1))

    def _landmarks(self, name: str, low: float, high: float, at: Point) -> Places:
        if not low < high:
            raise ValueError(f"landmarks needs low < high, got ({low}, {high})")
        return self._solver.landmarks(name, low, high, flat(at))

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, edgeitems=2, precision=4):
            settings = ", ".join(f"{name}={value}" for name, value in self._controls.items())
        return f"{self._solver.title}({settings})"


def _refuse_if_quantum(quantity: str) -> None:
    if quantity in ("qfi", "state", "sld"):
        raise ValueError(
            "a click probability does not determine the quantum state, so this model has no "
            "state, SLD or QFI; use cfi, or build it with from_state or from_hamiltonian"
        )


def _mapping(controls: Controls) -> Mapping[Any, ArrayLike]:
    if not isinstance(controls, Mapping | None):
        raise TypeError(f"controls must map symbols or names to values, got {controls!r:.60}")
    return controls or {}


def _plain(label: str | None) -> str | None:
    """A user's label, in which matplotlib will see no mathematics."""
    if not isinstance(label, str | None):
        raise TypeError(f"label must be a string, got {label!r:.60}")
    return label and label.replace("$", r"\$")


def check_model(model: Model) -> Model:
    """`model`, if it is one and has a setting."""
    if not isinstance(model, Model):
        raise TypeError(
            "model must be a tlsmetro model such as tm.Rabi() or tm.Model.from_function(...), "
            f"got {model!r:.60}"
        )
    if 0 in model.shape:
        raise ValueError(f"model must have a setting, got controls of shape {model.shape}")
    return model


def check_single_setting(model: Model) -> Model:
    """`model`, if it has exactly one setting."""
    if np.prod(check_model(model).shape) != 1:
        raise ValueError(f"model must have one setting, got controls of shape {model.shape}")
    return model


def pick(model: Model, index: Any, shape: tuple[int, ...] | None = None) -> Model:
    """The model at some of its settings, numbered as if they were flat, within `shape` if given."""
    shape = model.shape if shape is None else shape
    controls = {n: v for n, v in model.controls.items() if np.ndim(v) or not model.shape}
    return model.replace(**{n: np.broadcast_to(v, shape).flat[index] for n, v in controls.items()})
