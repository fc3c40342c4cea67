"""A progress bar that appears only when a loop turns out to be slow."""

import os
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

PATIENCE = 1.5  # seconds without a bar; no call should be silent for two

Item = TypeVar("Item")


def progress(items: Collection[Item], unit: str = "step", start: float = 0) -> Iterator[Item]:
    """The items, with a bar for those that are left after PATIENCE seconds.

    Loops that are parts of one job may share a `start`, from ``time.monotonic()``.
    """
    start, rest = start or time.monotonic(), iter(items)
    for done, item in enumerate(rest, 1):
        yield item
        if time.monotonic() - start > PATIENCE and done < len(items):
            from tqdm.auto import tqdm  # slow to import, and seldom needed

            off = bool(os.environ.get("TQDM_DISABLE"))  # tqdm's notebook bar ignores this itself
            yield from tqdm(
                rest, total=len(items), initial=done, unit=unit, leave=False, disable=off
            )
