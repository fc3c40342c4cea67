"""What a learner is told about an answer, whatever it is compared with."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

LOOKS = {  # Translucent tints under the theme's own text colour suit light and dark themes.
    "right": ("✓ Correct.", "0, 158, 115"),
    "wrong": ("✗ Not yet.", "213, 94, 0"),
    "blank": ("✎ Your turn.", "86, 140, 200"),
}
BLANK = "Replace `...` with your answer, run that cell, then run this check."
NOT_BEGUN = "Choose Run ▸ Run All Cells from the menu first."


@dataclass
class Feedback:
    """One line for the learner. Backticks mark code, and everything is escaped."""

    status: str
    message: str

    def __repr__(self) -> str:
        return f"{LOOKS[self.status][0]} {self.message}".strip()

    def _repr_html_(self) -> str:
        title, colour = LOOKS[self.status]
        text = re.sub("`([^`]*)`", r"<code>\1</code>", html.escape(self.message))
        return (
            f'<div role="status" style="border-left: 4px solid rgb({colour}); padding: 6px 12px; '
            f'background-color: rgba({colour}, 0.12)"><b>{title}</b> {text}</div>'
        )


class NotRight(AssertionError):
    """The feedback on a wrong answer."""

    status = "wrong"


class Unanswered(NotRight):
    """There is nothing to judge yet."""

    status = "blank"


def require(answer: Any) -> None:
    """Invite an answer if ``...`` still stands anywhere in this one."""
    if answer is ...:
        raise Unanswered(BLANK)
    if isinstance(answer, dict):
        require(list(answer.values()))
    elif isinstance(answer, np.ndarray) and answer.dtype == object:
        require(answer.tolist())
    elif isinstance(answer, list | tuple | set):
        for part in answer:
            require(part)


def typing_slip(answer: Any) -> str:
    """A remark on quotes or a comma, which make text or a tuple of what was meant as a number."""
    match answer:
        case str():
            return " Leave out the quotes: they make it text."
        case tuple((int(), *_)):
            return (
                " A comma separates two values: write `10000` and `21.3`, not `10,000` or `21,3`."
            )
    return ""


@contextmanager
def blaming(culprit: str, *typed: Any) -> Iterator[None]:
    """Turn into feedback any error of code that depends on the learner, who `typed` some values."""
    try:
        with np.errstate(all="ignore"):
            yield
    except NotRight:
        raise
    except Exception as error:
        if "ellipsis" in str(error).lower():
            raise Unanswered(BLANK) from None
        slips = "".join(map(typing_slip, typed))
        raise NotRight(
            f"{culprit} raised `{type(error).__name__}: {error!s:.200}`.{slips}"
        ) from None
