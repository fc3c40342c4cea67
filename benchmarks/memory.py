"""Peak memory of one learner's JupyterLab server and kernel (Linux, with Chromium).

Each lesson gets a new server. It is run from top to bottom, and every slider is moved to both ends.

uv run python benchmarks/memory.py [LESSON ...]
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import psutil

from tlsmetro.course import lessons

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/browser"))
import lab  # noqa: E402


def peak(module):
    """The greatest resident memory so far, in MB, of our descendant that runs `module`."""
    children = psutil.Process().children(recursive=True)
    (process,) = (child for child in children if module in child.cmdline())
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


def measure(path):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(path, folder)
        with lab.serve(folder) as address, lab.browse() as page:
            lab.open_notebook(page, address(path.name))
            lab.run_all(page)
            page.locator(lab.EXPLORER).or_(page.locator(".jp-OutputArea table")).first.wait_for()
            for slider in page.locator(lab.EXPLORER).get_by_role("slider").all():
                for key in ("Home", "End"):
                    slider.press(key)
            page.evaluate(  # returns once the kernel has drawn every frame
                """async () => {
                    const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session
                    await kernel.requestExecute({code: "pass"}).done
                }"""
            )
            lab.command(page, "docmanager:save")
            return peak("jupyterlab"), peak("ipykernel_launcher")


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(f"{'peak MB':28}{'server':>8}{'kernel':>8}{'both':>8}")
    for name in sys.argv[1:] or ["02", "04", "A"]:
        for path in lessons.find(name):
            server, kernel = measure(path)
            print(f"{path.stem:28}{server:8.0f}{kernel:8.0f}{server + kernel:8.0f}", flush=True)
