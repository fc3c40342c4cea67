"""Settings for every test, and for the kernels that the tests start."""

import os

import pytest

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

# A search for doctests would import each of these under the one name, and they would clash.
collect_ignore_glob = ["tests/*/conftest.py"]


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(config.rootpath / "tests" / "nbval.cfg")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """On a busy machine, progress bars would join the outputs that nbval compares."""
    os.environ["TQDM_DISABLE"] = "1" if item.path.suffix == ".ipynb" else ""


def pytest_xdist_auto_num_workers(config):
    """Run the whole suite on every core, and files chosen by name in this process."""
    return 0 if config.option.file_or_dir else None
