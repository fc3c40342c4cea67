"""A progress bar that appears only when a loop turns out to be slow."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

PATIENCE = 1.5  # seconds without a bar; no call should be silent for two

Item = TypeVar("Item")
_job_start = ContextVar("job_start", default=0.0)


@contextmanager
def one_job() -> Iterator[None]:
    """A block or function whose loops share their patience, so that many short ones show bars."""
    token = _job_start.set(_job_start.get() or time.monotonic())
    try:
        yield
    finally:
        _job_start.reset(token)


def progress(items: Collection[Item], unit: str = "step") -> Iterator[Item]:
    """The items, with a bar for those that are left after PATIENCE seconds."""
    start, rest = _job_start.get() or time.monotonic(), iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() - start > PATIENCE and done < len(items):
            from tqdm.auto import tqdm  # slow to import, and seldom needed

            off = bool(os.environ.get("TQDM_DISABLE"))  # tqdm's notebook bar ignores this itself
            yield from tqdm(
                rest, total=len(items), initial=done, unit=unit, leave=False, disable=off
            )
