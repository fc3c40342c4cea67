"""The one class behind every model."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from .. import _checks
from ..symbolic.inputs import expression, matrix
from .custom import Draft
from .declaration import Declaration
from .hermitian import from_parts
from .stable import plain

Controls = Mapping[Any, ArrayLike] | None
Domain = tuple[float, float] | None
KET_OR_MATRIX = (2, 1), (2, 2)


class Model:
    """A two-level system measured once: the probability of a click as a function of an unknown x.

    Use :class:`Rabi`, :class:`Ramsey` or :class:`Thermometer`, or make your own with
    :meth:`from_probability`, :meth:`from_state` or :meth:`from_hamiltonian`. A model is
    immutable. Its controls may be arrays, and every method broadcasts x against them.

    >>> import tlsmetro as tm
    >>> model = tm.Rabi(b0=[1, 2])
    >>> model.shape, model.probability(2.0).round(4)
    ((2,), array([0.6469, 0.7321]))
    """

    __slots__ = ("_arguments", "_controls", "_declaration", "_shape")

    def __init__(self, declaration: Declaration, controls: Mapping[str, Any]) -> None:
        self._declaration = declaration
        values = {}
        for name, (_, validate) in declaration.controls.items():
            values[name] = np.array(validate(name, controls[name]))
            values[name].flags.writeable = False
        shapes = {name: value.shape for name, value in values.items() if value.ndim}
        self._shape = _checks.broadcast(**shapes) if shapes else ()
        self._arguments = tuple(value[()] for value in values.values())
        self._controls = {name: v if v.ndim else float(v) for name, v in values.items()}
        if "false_positive" in values and "false_negative" in values:
            total = np.asarray(values["false_positive"] + values["false_negative"])
            _checks.require("false_positive + false_negative", total, total < 1, "less than 1")

    @staticmethod
    def from_probability(
        expr: sp.Expr,
        x: sp.Symbol,
        controls: Controls = None,
        *,
        domain: Domain = None,
        label: str | None = None,
    ) -> "Model":
        """A model from its click probability `expr`, a SymPy expression in the unknown `x`.

        `controls` gives each other symbol a value or an array of them. All symbols are real,
        and their assumptions are enforced. `domain` is the range that x may take, by default
        all that its assumptions allow. `label` is plain text that names x on the axes of plots.
        The model has a CFI but no state, SLD or QFI.

        >>> import sympy as sp, tlsmetro as tm
        >>> x, t = sp.symbols("x t")
        >>> model = tm.Model.from_probability((1 - sp.cos(x * t)) / 2, x, controls={t: 3})
        >>> round(model.cfi(0), 9)
        9.0
        """
        expr = expression("expr", expr)
        draft = Draft(x, controls, domain, label, expr)
        return Model(draft.stateless(expr), draft.values)

    @staticmethod
    def from_state(
        state: Any,
        x: sp.Symbol,
        click: Any,
        controls: Controls = None,
        *,
        domain: Domain = None,
        label: str | None = None,
    ) -> "Model":
        """A model from a ket or a 2 x 2 density matrix that depends on the unknown `x`.

        `click` is the operator, or the ket, of the outcome that counts as a click. Write complex
        entries with ``sympy.I``. The rest is as in :meth:`from_probability`.

        >>> import sympy as sp, tlsmetro as tm
        >>> x, g = sp.symbols("x g")
        >>> c = sp.exp(-2 * sp.I * x - g)
        >>> rho = sp.Matrix([[1, c], [sp.conjugate(c), 1]]) / 2
        >>> model = tm.Model.from_state(rho, x, click=sp.ones(2) / 2, controls={g: 0.5})
        >>> model.formula("qfi").simplify(), round(model.qfi(0.3), 4)
        (4*exp(-2*g), 1.4715)
        """
        state = matrix("state", state, *KET_OR_MATRIX)
        click = matrix("click", click, *KET_OR_MATRIX)
        draft = Draft(x, controls, domain, label, state, click)
        return Model(draft.measured(*draft.density("state", state), click), draft.values)

    @staticmethod
    def from_hamiltonian(
        H: Any,
        x: sp.Symbol,
        initial: Any,
        time: Any = 1,
        click: Any = None,
        controls: Controls = None,
        *,
        frame: Any = None,
        domain: Domain = None,
        label: str | None = None,
    ) -> "Model":
        """A model from the state `initial` after it has evolved under `H` for `time`.

        `time` is a number, or a symbol with a value in `controls`. If `H` depends on that
        symbol, give the unitary `frame` R, with psi = R psi_rotating, in which it does not.
        `initial`, `click` and the model's state are all in the frame of `H`. The rest is as in
        :meth:`from_state`.

        >>> import sympy as sp, tlsmetro as tm
        >>> x, t = sp.symbols("x t")
        >>> H = sp.Matrix([[0, x], [x, 0]]) / 2
        >>> model = tm.Model.from_hamiltonian(H, x, [1, 0], t, click=[0, 1], controls={t: 3})
        >>> round(model.probability(1), 4), round(model.qfi(1), 4)
        (0.995, 9.0)
        """
        H, initial = matrix("H", H, (2, 2)), matrix("initial", initial, *KET_OR_MATRIX)
        time, click = expression("time", time), matrix("click", click, *KET_OR_MATRIX)
        if frame is not None and not time.is_Symbol:
            raise TypeError(f"with a frame, time must be the Symbol for time in it, got {time}")
        frame = matrix("frame", sp.eye(2) if frame is None else frame, (2, 2))
        draft = Draft(x, controls, domain, label, H, initial, time, click, frame)
        rho, det = draft.density("initial", initial)
        return Model(draft.measured(draft.evolve(rho, H, time, frame), det, click), draft.values)

    @property
    def controls(self) -> Mapping[str, Any]:
        """The settings by name, read-only: a float or an array for each."""
        return MappingProxyType(self._controls)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the controls broadcast."""
        return self._shape

    @property
    def unknown(self) -> sp.Symbol:
        """The symbol for x in :meth:`formula`."""
        return self._declaration.unknown.xreplace(self._declaration.originals)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        """The symbol for each control in :meth:`formula`, by name."""
        originals = self._declaration.originals
        return {name: originals.get(s, s) for name, (s, _) in self._declaration.controls.items()}

    @property
    def domain(self) -> tuple[float, float]:
        """The range (low, high) that x may take."""
        return self._declaration.domain

    @property
    def label(self) -> str:
        """An axis label for x, ready for matplotlib: a user's dollar signs are escaped."""
        return self._declaration.label

    @property
    def has_state(self) -> bool:
        """Whether the model has a quantum state, and so an SLD and a QFI."""
        return bool(self._declaration.state)

    @property
    def has_steps(self) -> bool:
        """Whether the formula has cases or step functions, so that p may jump at a landmark."""
        return self._declaration.features.has(sp.Piecewise, sp.Heaviside, sp.sign, sp.floor)

    def replace(self, /, **controls: ArrayLike) -> Self:
        """The same model with some controls changed."""
        for name in controls:
            _checks.choice("a control", name, self._controls)
        changed = object.__new__(type(self))
        Model.__init__(changed, self._declaration, self._controls | controls)
        return changed

    def with_readout(self, false_positive: ArrayLike = 0, false_negative: ArrayLike = 0) -> "Model":
        """The model seen through a detector that errs.

        A click then has probability ``false_positive (1 - p) + (1 - false_negative) p``. This
        lowers the CFI and leaves the state, SLD and QFI alone. The two rates become controls.

        >>> import tlsmetro as tm
        >>> round(tm.Ramsey().with_readout(false_positive=0.02).probability(0), 9)
        0.02
        """
        names = ("false_positive", "false_negative")
        rates = dict(zip(names, (false_positive, false_negative), strict=True))
        if not self._controls.keys() >= set(names):
            return Model(self._declaration.with_readout, self._controls | rates)
        second = self.replace(**rates).controls  # a second detector reads the first
        contrast = 1 - sum(second[name] for name in names)
        return self.replace(**{n: second[n] + contrast * self._controls[n] for n in names})

    def probability(self, x: ArrayLike) -> Any:
        """The probability p of a click."""
        return self._evaluate("probability", x)[0]

    def probabilities(self, x: ArrayLike) -> tuple[Any, Any]:
        """The pair (p, 1 - p), each to full relative precision."""
        click, rest = self._evaluate("probabilities", x)
        return click, rest

    def slope(self, x: ArrayLike) -> Any:
        """The derivative dp/dx."""
        return self._evaluate("slope", x)[0]

    def cfi(self, x: ArrayLike) -> Any:
        """The classical Fisher information per shot, p'^2/(p (1 - p)), or its limit along x."""
        return abs(self._evaluate("cfi", x)[0])

    def qfi(self, x: ArrayLike) -> Any:
        """The quantum Fisher information per shot, tr(rho L^2)."""
        return abs(self._evaluate("qfi", x)[0])

    def information(
        self, x: ArrayLike, *unknowns: str | sp.Symbol, quantum: bool = False
    ) -> _checks.Array:
        """The Fisher matrix per shot for x and the controls in `unknowns`, of shape (..., n, n).

        :func:`fisher_matrix` sums it over the settings, and gives the bounds that follow.
        """
        names = [self.control_name(control, "each of unknowns") for control in unknowns]
        entries, size = self._evaluate("qfi" if quantum else "cfi", x, *names), 1 + len(names)
        return np.stack(entries, axis=-1).reshape(*np.shape(entries[0]), size, size)

    def state(self, x: ArrayLike) -> Any:
        """The density matrix rho, of shape (..., 2, 2) and ordered (excited, ground)."""
        return self._matrix("state", x)

    def bloch(self, x: ArrayLike) -> Any:
        """The Bloch vector r, of shape (..., 3), with rho = (1 + r . sigma)/2."""
        excited, ground, real, imaginary = self._evaluate("state", x)
        return np.stack([2 * real, -2 * imaginary, excited - ground], axis=-1)

    def sld(self, x: ArrayLike) -> Any:
        """The symmetric logarithmic derivative L, with rho' = (L rho + rho L)/2.

        A pure state has many, and this is the usual choice, 2 rho'.
        """
        return self._matrix("sld", x)

    def sample(self, x: ArrayLike, shots: ArrayLike, rng: Any = None) -> Any:
        """Simulated numbers of clicks in `shots` shots; `rng` is a seed or a NumPy generator."""
        p, trials = self.probability(x), _checks.whole("shots", shots).astype(np.int64)
        _checks.broadcast(shots=trials.shape, x=np.shape(x), controls=self._shape)
        return np.random.default_rng(rng).binomial(trials, p)

    def formula(self, quantity: str) -> Any:
        """The "probability", "slope", "cfi", "qfi", "state" or "sld" in SymPy.

        It is written in :attr:`unknown` and :attr:`symbols`, with no values put in.
        """
        _checks.choice("quantity", quantity, ("probability", "slope", "cfi", "qfi", "state", "sld"))
        parts = [plain(part) for part in self._declaration.expressions(quantity)]
        result = parts[0] if len(parts) == 1 else sp.ImmutableMatrix(from_parts(parts, sp.I))
        return result.xreplace(self._declaration.originals)

    def landmarks(self, low: float, high: float) -> _checks.Array:
        """The places in (low, high) where p may have a narrow resonance, step or kink, sorted.

        A feature without tails, such as a Gaussian line, has points on its flanks too.
        """
        return np.unique(self.landmarks_by_setting(low, high)[1])

    def landmarks_by_setting(self, low: float, high: float) -> tuple[Any, _checks.Array]:
        """The :meth:`landmarks` of each setting, as two flat arrays (index, x) in no order.

        ``index`` numbers the settings as ``ravel`` does for an array of the model's shape.
        """
        if not low < high:
            raise ValueError(f"landmarks needs low < high, got ({low}, {high})")
        settings = np.empty((len(self._arguments), math.prod(self._shape)))
        for row, values in zip(settings, self._arguments, strict=True):
            row.reshape(self._shape)[...] = values
        return self._declaration.landmarks(low, high, settings)

    def control_name(self, control: str | sp.Symbol, argument: str = "a control") -> str:
        """The name of a control, from its name or its symbol. An error calls it `argument`."""
        names = [name for name, symbol in self.symbols.items() if symbol == control]
        return _checks.choice(argument, names[0] if names else control, self._controls)

    def _evaluate(self, quantity: str, x: ArrayLike, *others: str) -> list[Any]:
        """The real parts of a quantity: floats, or arrays of the shape of x and the controls."""
        name, (low, high) = f"x ({self._declaration.unknown.name})", self.domain
        x = self._declaration.validate(name, x)
        if low > -np.inf or high < np.inf:
            _checks.require(name, x, (x >= low) & (x <= high), f"in {self.domain}")
        shape = _checks.broadcast(x=x.shape, controls=self._shape) if self._shape else x.shape
        results = self._declaration.function(quantity, *others)(shape, x, *self._arguments)
        if quantity in ("probability", "probabilities"):  # rounding may step outside [0, 1]
            results = [np.minimum(np.maximum(result, 0), 1) for result in results]
        return results if shape else [float(result) for result in results]

    def _matrix(self, quantity: str, x: ArrayLike) -> Any:
        parts = self._evaluate(quantity, x)
        return np.moveaxis(np.array(from_parts(parts, 1j)), (0, 1), (-2, -1))

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, edgeitems=2, precision=4):
            settings = ", ".join(f"{name}={value}" for name, value in self._controls.items())
        return f"{self._declaration.name}({settings})"
