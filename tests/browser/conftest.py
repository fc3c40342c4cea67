"""One JupyterLab for the browser tests, and a fresh Chromium for each."""

import os
import shutil
from pathlib import Path

import lab
import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy of the course."""
    if lab.CHROMIUM is None:
        reason = "Chromium is not on PATH (on Debian: apt-get install chromium)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    course = Path(__file__).parents[2] / "notebooks"
    return shutil.copytree(course, tmp_path_factory.mktemp("lab") / "notebooks")


@pytest.fixture(scope="module")
def address(folder):
    with lab.serve(folder) as address:
        yield address


@pytest.fixture
def page(address):
    with lab.browse() as page:
        yield page
