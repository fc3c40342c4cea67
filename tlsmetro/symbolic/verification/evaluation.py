"""High-precision evaluation that tracks its rounding error, so noise is never a difference."""

import math
from typing import Any, NamedTuple

import mpmath
import sympy as sp

Point = dict[sp.Symbol, sp.Expr]

MARGIN = 24  # Bits by which a number must exceed its error to count as non-zero.
ELEMENTARY = {
    getattr(sp, name): name
    for name in "exp sin cos tan cot sinc sinh cosh tanh coth asin acos atan".split()  # noqa: SIM905
}
STEPS = (sp.Max, sp.Min, sp.sign, sp.Heaviside, sp.floor, sp.ceiling, sp.Mod, sp.KroneckerDelta)
# These cost the same however large or small their argument is.
SCALE_FREE = {sp.log: "ln", sp.Abs: "fabs", sp.conjugate: "conj", sp.re: "re", sp.im: "im"}


class Ball(NamedTuple):
    """A value below 2^size in modulus, with an error below 2^error."""

    value: Any
    size: float
    error: float

    @property
    def nonzero(self) -> bool:
        return self.size > self.error + MARGIN


class Evaluation:
    """Expressions at one point. It raises ZeroDivisionError for one that is undefined there,
    LookupError if no case of a Piecewise applies, and OverflowError if it is out of reach."""

    def __init__(self, point: Point, context: Any, bits: int) -> None:
        self.point, self.mp, self.bits = point, context, bits
        self.known: dict[sp.Basic, Ball] = {}
        self.blurred = False  # A term was lost in the rounding of a larger one.
        self.tame = True  # Exact substitution would not build enormous integers.
        context.prec = bits

    def __call__(self, e: sp.Expr) -> Ball:
        if e not in self.known:
            self.known[e] = self._compute(e)
        return self.known[e]

    def _ball(self, value: Any, error: float = -math.inf) -> Ball:
        if not self.mp.isfinite(value):
            raise ZeroDivisionError
        size = self.mp.mag(value) if value else -math.inf
        return Ball(value, size, max(error, size - self.bits + 2))

    def _number(self, e: sp.Expr) -> Any:
        if e.has(sp.nan) or e.is_infinite:
            raise ZeroDivisionError
        parts = e.as_real_imag()
        if not all(part.is_Number for part in parts):
            raise OverflowError
        real, imaginary = (self.mp.mpf(sp.Float(x, precision=self.bits)._mpf_) for x in parts)
        return self.mp.mpc(real, imaginary) if imaginary else real

    def _compute(self, e: sp.Expr) -> Ball:
        if e.is_Symbol:
            return self(self.point[e])
        if e.is_Rational:
            return self._ball(self.mp.mpf(e.p) / e.q)
        if e.is_Atom:
            return self._ball(self._number(e.evalf(self.bits // 3)))
        if e.is_Piecewise:
            return self(self.branch(e))
        if isinstance(e, sp.Sum | sp.Product | sp.Integral):
            return self._accumulate(e)
        if not all(isinstance(a, sp.Expr) for a in e.args):
            return self._ball(self._number(e.subs(self.point).evalf(self.bits // 3, strict=True)))
        args = [self(a) for a in e.args]
        if e.is_Add:
            error = max(a.error for a in args) + len(args).bit_length()
            self.blurred |= any(a.nonzero and a.size < error + 4 * MARGIN for a in args)
            return self._ball(self.mp.fsum(a.value for a in args), error)
        if e.is_Mul:
            sizes = [max(a.size, a.error) for a in args]
            if -math.inf in sizes:
                return self._ball(self.mp.zero)
            relative = max(a.error - size for a, size in zip(args, sizes, strict=True))
            return self._ball(math.prod(a.value for a in args), sum(sizes) + relative + len(args))
        if e.is_Pow and e.exp.is_Integer and abs(n := e.exp.p) < 1000:
            base = args[0]
            if base.nonzero:
                result = self._ball(base.value**n)
                return self._ball(result.value, result.size + base.error - base.size + 12)
            if n < 0:
                raise ZeroDivisionError
            return self._ball(self.mp.zero, n * (max(base.size, base.error) + 1))
        return self._function(e, args)

    def _function(self, e: sp.Expr, args: list[Ball]) -> Ball:
        """Any other function. Moving each argument by its error reveals cuts and steps too."""
        name = "power" if e.is_Pow else ELEMENTARY.get(e.func) or SCALE_FREE.get(e.func)
        costly = args[1:] if e.is_Pow else [] if e.func in SCALE_FREE else args
        stepped = isinstance(e, STEPS)
        reach = 4000 if stepped else 200 if name else 20
        if any(max(a.size, a.error) > reach or -math.inf < a.error < -20000 for a in costly):
            raise OverflowError
        if e.func not in ELEMENTARY and not stepped:
            self.tame &= all(a.size < 10 for a in costly) and not self._awkward(e)

        def f(*values: Any) -> Any:
            if name:
                return getattr(self.mp, name)(*values)
            return self._number(e.func(*map(sp.sympify, values)).evalf(self.bits // 3))

        values = [a.value for a in args]
        try:
            result = self._ball(f(*values))
            if costly and not (stepped or e.args[-1].is_Rational) and args[-1].nonzero:
                self.blurred |= result.value in (1, -1, 2)  # Saturated, like tanh(1000).
            for i, a in enumerate(args):
                if e.args[i].is_Rational and (e.args[i].q <= 2) or a.error == -math.inf:
                    continue
                step = self.mp.ldexp(1 + 0 * a.value.real, int(a.error))
                step *= 1 + 1j if isinstance(a.value, self.mp.mpc) else 1
                for moved in (a.value + step, a.value - step):
                    change = self._ball(f(*values[:i], moved, *values[i + 1 :]) - result.value)
                    result = self._ball(result.value, max(result.error, change.size + 3))
        except (ValueError, TypeError):
            result = self._ball(self.mp.zero, 0)
            if not (self.tame and e.free_symbols):
                raise ZeroDivisionError from None
        if not result.nonzero and result.error > -MARGIN and self.tame and e.free_symbols:
            try:  # Exactly on a cut or a step, only exact arithmetic knows the side.
                return self(e.subs(self.point))
            except (ValueError, TypeError):
                raise ZeroDivisionError from None
        return result

    def _awkward(self, e: sp.Expr) -> set[sp.Symbol]:
        """Symbols in exponents whose values are long fractions: SymPy stalls on such roots."""
        exponents = sp.Tuple(*(f.exp for f in e.atoms(sp.Pow))).free_symbols
        return {s for s in exponents & set(self.point) if sp.denom(self.point[s]) > 100}

    def _accumulate(self, e: sp.Expr) -> Ball:
        """A short sum or product term by term; anything longer by SymPy's quadrature."""
        if any(abs(self.point[s]) > 40 for s in e.free_symbols):
            raise OverflowError
        e = e.subs(self.point | {s: self.point[s].evalf(1000) for s in self._awkward(e)})
        if not isinstance(e, sp.Integral) and e.has_finite_limits:
            if any(abs(high - low) > 1000 for _, low, high in e.limits[-1:]):
                raise OverflowError
            if not (done := e.doit()).has(e.func):
                return self(done)
        e = sp.Integral(*e.args) if isinstance(e, sp.Integral) else e  # Subclasses do not evalf.
        result = self._ball(self._number(e.evalf(50, strict=True)))
        return self._ball(result.value, result.size - 150)

    def branch(self, e: sp.Piecewise) -> sp.Expr:
        """The piece of `e` that applies here."""
        for piece, condition in e.args:
            relations = condition.atoms(sp.core.relational.Relational)
            if condition.xreplace({r: self._holds(r) for r in relations}).subs(self.point):
                return piece
        raise LookupError

    def _holds(self, relation: Any) -> Any:
        sides = relation.lhs - relation.rhs
        if sides.is_finite is not False and not sides.has(sp.oo, -sp.oo):
            difference = self(sides)
            if difference.nonzero and not self.mp.im(difference.value):
                return relation.func(1 if difference.value.real > 0 else -1, 0)
        if not self.tame:
            raise OverflowError
        return relation.subs(self.point)


def _length(*items: sp.Basic) -> int:
    """The precision, in bits, at which the last digit of every fraction in `items` counts."""
    fractions = sp.Tuple(*items).atoms(sp.Rational)
    return 4 * MARGIN + max((max(abs(r.p), r.q).bit_length() for r in fractions), default=0)


class Comparison:
    """Two lists of expressions, compared point by point."""

    def __init__(self, claim: Any, reference: Any, context: Any) -> None:
        self.entries = [(a, b, a - b) for a, b in zip(claim, reference, strict=True)]
        self.needed = _length(*claim, *reference)
        self.mp = context

    def at(self, point: Point) -> tuple[str, int]:
        """One of "agree", "differ", "undefined", "missing" and "unclear", and in which entry."""
        previous: dict[int, float] = {}
        needed = max(self.needed, _length(*point.values()))
        for bits in (300, 700, 2000) if needed < 300 else (1000, 2000):
            evaluate = Evaluation(point, self.mp, bits)
            evaluate.blurred = bits < needed
            faults = []
            for i, (a, b, difference) in enumerate(self.entries):
                try:
                    if infinite := [side for side in (a, b) if side.is_Atom and side.is_infinite]:
                        if a == b:
                            continue
                        if len(infinite) == 1:
                            evaluate(a if b in infinite else b)
                        return "differ", i
                    size = max(evaluate(a).size, evaluate(b).size)
                    gap = evaluate(difference)
                except (OverflowError, sp.PrecisionExhausted, mpmath.libmp.NoConvergence):
                    faults.append(("unclear", i))
                    continue
                except LookupError:
                    return "missing", i
                except (ZeroDivisionError, TypeError):
                    faults.append(("unclear" if evaluate.blurred else "undefined", i))
                    continue
                if gap.nonzero:
                    return "differ", i
                # Where both sides are zero there is no relative error, but noise keeps shrinking.
                zero = not (evaluate(a).nonzero or evaluate(b).nonzero)
                shrank = gap.error <= previous.get(i, -math.inf) - 300
                previous[i] = gap.error
                if evaluate.blurred:
                    faults.append(("unclear", i))
                elif not (shrank if zero else gap.error < size - 135):
                    faults.append(("unclear" if shrank else "undefined", i))
            if not faults:
                return "agree", 0
        return max(faults)

    def value(self, e: sp.Expr, point: Point) -> sp.Expr:
        """`e` at `point`, with parts that are mere noise set to zero."""
        if e.is_Atom and e.is_infinite:
            return e
        ball = Evaluation(point, self.mp, 2000)(e)
        parts = [self.mp.re(ball.value), self.mp.im(ball.value)]
        real, imaginary = (sp.sympify(x) if self.mp.mag(x) > ball.error else 0 for x in parts)
        return real + sp.I * imaginary
