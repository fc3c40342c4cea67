"""Stop a step that takes too long, without threads or signals.

Work is counted, so that a fast and a slow machine give the same verdict. Our own numerics call
`spend` at each operation. SymPy cannot, so it runs `watched`: Python then reports each call of a
built-in function to the profile hook. Debuggers and coverage use the trace hook, not that one.
"""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import mpmath
from flint import ctx

BITS = 1152  # The precision of the balls in a step: enough to see 1e-300 beside 1.
TICK = 1000  # operations, which take a few milliseconds
GLANCE = 50  # operations between two readings of the clock

_one_at_a_time = threading.RLock()  # Threads share the two values below, and Arb's precision.
_left, _deadline = -1, float("inf")


class _Spent(BaseException):
    """Not an Exception, so that no handler in SymPy swallows it."""


def spend(_frame: Any = None, event: str = "c_call", _function: Any = None) -> None:
    """Count one operation, and end the step if that was its last."""
    global _left
    if event == "c_call":
        _left -= 1
        if _left % GLANCE == 0 and (_left == 0 or time.thread_time() > _deadline):
            raise _Spent


def run(deadline: float, ticks: int, step: Callable, *args: Any) -> Any:
    """The result of `step`, or None if it fails, uses up its `ticks` or meets the deadline.

    The deadline is a reading of time.thread_time, so other programs do not bring it closer.
    """
    global _left, _deadline
    with _one_at_a_time, ctx.workprec(BITS):
        _left, _deadline = ticks * TICK, deadline
        try:
            return step(*args) if time.thread_time() < deadline else None
        except (Exception, _Spent):  # SymPy has many ways to say that it cannot.
            return None
        finally:
            _left, _deadline = -1, float("inf")


def watched(step: Callable, *args: Any) -> Any:
    """Call `step` with its work counted for it. That makes it about twice as slow."""
    profiler: Any = sys.getprofile()
    with mpmath.workprec(mpmath.mp.prec):  # A step that is stopped may have changed it.
        try:
            sys.setprofile(spend)
            return step(*args)
        finally:
            if hasattr(profiler, "enable"):  # cProfile, before Python 3.12
                profiler.enable()
            else:
                sys.setprofile(profiler)
