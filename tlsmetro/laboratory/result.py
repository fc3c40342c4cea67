"""What a fit found, as fields, as text and as JSON."""

import json
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from .._checks import Array
from .likelihood import Scatter
from .reading import Counts
from .units import written

UNITS = {"decay_time": "s", "pulse_length": "s", "rabi_frequency": "Hz"}


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of :func:`tlsmetro.fit`, in Hz, seconds and kelvin. Print it for a report.

    `estimate` is None unless `status` is ``"ok"``. The others are ``"ambiguous"`` (see
    `candidates`), ``"undetermined"``, ``"upper limit"``, ``"lower limit"`` (see `interval`) and
    ``"inconsistent"``. `error` is one standard deviation and `interval` covers 90%; both have been
    widened if the scatter demands it. `curve(settings)` is the fitted click probability.
    """

    quantity: str
    data: Counts
    curve: Callable[[ArrayLike], Array]
    scatter: Scatter
    status: str = "undetermined"
    estimate: float | None = None
    error: float | None = None
    interval: tuple[float, float] | None = None
    candidates: tuple[float, ...] = ()
    nuisance: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        return "K" if self.data.kind == "thermal" else "Hz"

    @property
    def deviance_per_dof(self) -> float | None:
        """About 1 for a good fit; None when there are no more rows than parameters."""
        return self.scatter.deviance / self.scatter.dof if self.scatter.dof else None

    def as_dict(self) -> dict[str, Any]:
        """The result in plain types, with None for infinity, so that it makes strict JSON."""
        names = "quantity unit status estimate error interval candidates deviance_per_dof"
        fields = {name: getattr(self, name) for name in names.split()}
        dof, widening = self.scatter.dof, self.scatter.widening
        fields |= {"dof": dof, "p_value": self.scatter.p_value if dof else None}
        fields |= {"widening": widening, "nuisance": self.nuisance, "notes": self.notes}
        return json.loads(json.dumps(fields), parse_constant=lambda infinity: None)

    @property
    def headline(self) -> str:
        """The answer in one line."""
        answer = self.status
        if self.estimate is not None:
            answer = written(self.estimate, self.unit, self.error, pair=True)
        elif self.status == "ambiguous":
            answer = f"ambiguous, {len(self.candidates)} candidates"
        elif self.interval:
            side, end = ("below", 1) if self.status == "upper limit" else ("above", 0)
            answer = f"{side} {written(self.interval[end], self.unit)} ({self.status})"
        return f"{self.quantity.capitalize()}: {answer}"

    def lines(self) -> list[str]:
        """The report, a statement to a line."""
        lines, scatter = [self.headline], self.scatter
        if self.status == "ambiguous":
            listed = (written(value, self.unit, self.error, pair=True) for value in self.candidates)
            lines.append(f"Candidates: {', '.join(listed)}")
        if self.interval:
            low, high = (written(end, self.unit, self.error) for end in self.interval)
            lines.append(f"90% interval: {low} to {high}")
        if scatter.dof:
            verdict = "scatter consistent with shot noise"
            if scatter.excessive:
                verdict = "a poor fit" if scatter.poor else "more scatter than shot noise"
                if self.error:
                    verdict += f", so the error is widened {scatter.widening:.2f} times"
            lines.append(
                f"Deviance per degree of freedom: {self.deviance_per_dof:.2f} "
                f"({scatter.dof} dof); {verdict}"
            )
        if self.nuisance and self.candidates:
            values = (
                f"{name.replace('_', ' ').replace('rabi', 'Rabi')} "
                + (written(value, UNITS[name]) if name in UNITS else f"{round(value, 3) + 0:.3f}")
                for name, value in self.nuisance.items()
            )
            lines.append(f"Also fitted: {', '.join(values)}")
        return [*lines, *self.notes]

    def __repr__(self) -> str:
        return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in self.lines())
