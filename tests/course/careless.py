"""A right answer from a learner who respects none of the lesson's names."""

import re

from tlsmetro.course.sources import assigned

SPOIL = """
import numpy as _np
for _name in {names}:
    _value = globals().get(_name)
    if isinstance(_value, list | dict | set):
        _value.clear()
    elif isinstance(_value, _np.ndarray) and _value.flags.writeable:
        _value.fill(0)
    elif isinstance(_value, _np.random.Generator):
        _value.random()
"""


def careless(exercise, names):
    """The solution, after which every name that it does not need is emptied and overwritten."""
    code = exercise.code
    spare = names | assigned(exercise.gap.source) | {"min", "max", "sum"}
    if "def " in code or "lambda" in code:  # A function needs its globals when it is called.
        spare -= set(re.findall(r"\w+", code))
        spoilt = set()
    else:
        spare -= assigned(code)
        spoilt = spare - set(re.findall(r"\w+", code))  # The answer may be one of these objects.
    return code + SPOIL.format(names=sorted(spoilt)) + " = ".join([*sorted(spare), "None"])
