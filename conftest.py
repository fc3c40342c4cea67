"""Settings for every test, and for the kernels that the tests start."""

import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(config.rootpath / "tests" / "nbval.cfg")


def pytest_xdist_auto_num_workers(config):
    """Run the whole suite on every core, and files chosen by name in this process."""
    return 0 if config.option.file_or_dir else None
