"""A learner's sitting, in a real browser."""

import io

import lab
import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import tlsmetro as tm
from tlsmetro.course.server import WIDGET_VIEW

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

LESSON = "00_start_here.ipynb"


def seen(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())), dtype=int)


def answer(page, cell, text):
    """Type in a gap, then run it and its check as the lesson says."""
    cell.locator(".cm-content").fill(text)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")


def test_run_explore_answer_save_and_reopen(page, address, folder):
    lab.open_notebook(page, address(LESSON))
    lab.run_all(page)
    expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)

    explorer = page.locator(lab.EXPLORER)
    picture = explorer.get_by_role("img", name="fraction of shots")
    expect(picture).to_be_visible()
    before, size = seen(picture), explorer.bounding_box()["height"]
    lab.press(explorer, 0, "PageUp")
    assert np.abs(seen(picture) - before).max() > 100
    explorer.get_by_role("button", name="Fire a burst").click()
    expect(explorer).to_contain_text("of 10 clicked")
    assert explorer.bounding_box()["height"] == size
    with lab.redrawn(page, picture.element_handle()):
        explorer.get_by_role("button", name="Reset").click()
    expect(explorer).to_contain_text("10 at ω = 10.0")
    assert np.abs(seen(picture) - before).max() < 100

    page.set_viewport_size({"width": 420, "height": 900})
    page.wait_for_function(
        "box => box.clientWidth < 420 && box.scrollWidth <= box.clientWidth",
        arg=explorer.element_handle(),
    )
    page.set_viewport_size({"width": 1100, "height": 1000})

    cells = nbformat.read(folder / LESSON, 4).cells
    index = next(i for i, cell in enumerate(cells) if cell.source == "shots_needed = ...")
    gap, check = (page.locator(".jp-Notebook .jp-Cell").nth(i) for i in (index, index + 1))
    verdict = check.locator(".jp-OutputArea-output")
    expect(verdict).to_contain_text("Your turn")
    answer(page, gap, "shots_needed = 1000")
    expect(verdict).to_contain_text("Random errors cancel more slowly")
    answer(page, gap, "shots_needed = 10_000")
    expect(verdict).to_contain_text("Each further decimal place")

    lab.command(page, "docmanager:save")
    saved = (folder / LESSON).read_text(encoding="utf-8")
    assert "shots_needed = 10_000" in nbformat.reads(saved, 4).cells[index].source
    assert WIDGET_VIEW not in saved

    session = "jupyterapp.shell.currentWidget.sessionContext"
    old = page.evaluate(f"{session}.session.kernel.id")
    page.evaluate(f"{session}.shutdown()")
    lab.open_notebook(page, address(LESSON))
    assert page.evaluate(f"{session}.session.kernel.id") != old
    pictures = page.locator(".jp-OutputArea img")
    expect(pictures).to_have_count(saved.count("<img alt="))
    page.wait_for_function("[...document.images].every(image => image.complete)")
    assert pictures.evaluate_all("all => all.every(image => image.alt && image.naturalWidth > 0)")
    expect(page.get_by_alt_text("before any are fired")).to_be_visible()
    expect(page.locator(f'[data-mime-type="{WIDGET_VIEW}"], .jupyter-widgets')).to_have_count(0)
    expect(page.get_by_text("model not found")).to_have_count(0)


def test_every_explorer_comes_alive(page, address, folder):
    sources = ["import tlsmetro as tm", *(f"tm.explore.{name}()" for name in tm.explore.__all__)]
    lab.write_notebook(folder / "all.ipynb", sources)
    lab.open_notebook(page, address("all.ipynb"))
    lab.run_all(page)
    expect(page.locator(f"{lab.EXPLORER} img")).to_have_count(len(tm.explore.__all__))
    expect(page.locator(".jupyter-widgets-error-widget")).to_have_count(0)
    expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)
    labels = page.locator(f"{lab.EXPLORER} .widget-label")
    cut = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)"
    assert labels.evaluate_all(cut) == []
