"""Time and peak memory of each lesson and each command, on one core (Linux).

uv run python benchmarks/lessons.py [LESSON ...]
"""

import os
import subprocess
import sys
import tempfile
import time

from nbformat.v4 import new_code_cell

from tlsmetro.course import lessons

# The kernel reports on itself, so that the figures are those of one learner's kernel.
REPORT = """import time
print(time.process_time(), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
COMMANDS = [
    "--help",
    "lab course --no-launch",
    "export handouts",
    "export nbgrader",
    "export slides",
    "export solved 02",
    "verify",
]


def row(name, wall, cpu, kilobytes):
    print(f"{name:36}{wall:8.1f}{cpu:8.1f}{kilobytes / 1024:9.0f}", flush=True)


def lesson(path):
    notebook = lessons.read(path)
    notebook.cells.append(new_code_cell(REPORT))
    start = time.perf_counter()
    lessons.execute(notebook, path.parent)
    row(
        path.stem,
        time.perf_counter() - start,
        *map(float, notebook.cells[-1].outputs[0].text.split()),
    )


def command(words, folder):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "tlsmetro", *words.split()], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"tlsmetro {words} failed")
    wall = time.perf_counter() - start
    row(f"tlsmetro {words}", wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    chosen = [path for name in sys.argv[1:] for path in lessons.find(name)]
    print(f"{'':36}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for words in [] if chosen else COMMANDS:
            command(words, folder)
    for path in chosen or lessons.paths():
        lesson(path)
