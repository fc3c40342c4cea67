"""Give up on a computation that takes too long, on any platform and from any thread."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any


def attempt(work: Callable[[], Any], cpu: float, deadline: float) -> Any:
    """The result of `work`, or None if it fails, uses `cpu` seconds or reaches `deadline`.

    The allowance is processor time, so that a busy machine gets as far as an idle one. The
    deadline is a reading of time.monotonic.
    """
    results, finished, lock = [None], threading.Event(), threading.Lock()

    def run() -> None:
        try:
            try:
                results.append(work())
            finally:
                with lock:
                    finished.set()
        except (Exception, SystemExit):  # SymPy has many ways to say that it cannot.
            finished.set()

    worker = threading.Thread(target=run, name="tlsmetro.verify", daemon=True)
    allowance = time.process_time() + cpu
    if cpu <= 0 or time.monotonic() >= deadline:
        return None
    worker.start()
    try:
        while time.process_time() < allowance and time.monotonic() < deadline:
            if finished.wait(0.02):
                break
    finally:  # Also on Ctrl-C. Repeat, in case the work swallows the exception.
        while worker.is_alive():
            with lock:
                if not finished.is_set():
                    thread, stop = ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, stop)
            worker.join(0.1)
    return results[-1]
