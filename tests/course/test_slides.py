"""Slides: what is shown, what is said, and how they look in Chromium with no network."""

import base64
import io
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from PIL import Image
from playwright.sync_api import sync_playwright

from tlsmetro.cli import main
from tlsmetro.course import lessons, slides, typesetting

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="4"><circle r="2"/></svg>'
FAULTS = r"""() => [...document.querySelectorAll("section")].flatMap((slide, i) => {
    const prose = slide.cloneNode(true)
    prose.querySelectorAll("pre, code, style, mjx-container").forEach(code => code.remove())
    const faults = {
        overflow: slide.scrollHeight > slide.clientHeight || slide.scrollWidth > slide.clientWidth,
        latex: /\\[a-z]{2}|[$]\D/.test(prose.textContent),
        typesetting: slide.querySelector("[data-mjx-error], [fill=red], a [data-c='3F']"),
        picture: [...slide.querySelectorAll("img")].some(img => !img.naturalWidth || !img.alt),
        empty: !slide.innerText.trim() && !slide.querySelector("img, svg"),
    }
    return Object.keys(faults).filter(name => faults[name]).map(name => `${i + 1}: ${name}`)
})"""


def markdown(source, *tags, **fields):
    return v4.new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *data):
    return v4.new_code_cell(source, outputs=[v4.new_output("display_data", d) for d in data])


def deck(*cells):
    """The text that each slide shows, and all the notes."""
    page = slides.slides(v4.new_notebook(cells=list(cells)), [])
    main = BeautifulSoup(page[: page.index("</main>")], "html.parser")
    notes = " ".join(note.extract().text for note in main.select(".notes"))
    return [" ".join(slide.get_text(" ").split()) for slide in main("section")], notes


def encoded(kind):
    file = io.BytesIO()
    Image.new("L", (8, 4)).save(file, kind)
    return base64.b64encode(file.getvalue()).decode()


@pytest.fixture
def everything(tmp_path):
    """A notebook with each kind of content that JupyterLab shows."""
    for name in ("lab setup.png", "b(1).jpg"):
        Image.new("L", (8, 4)).save(tmp_path / name)
    (tmp_path / "c.svg").write_text(SVG)
    rows = "".join(f"| row{i} | $x_{{{i}}}$ |\n" for i in range(40))
    cells = [
        markdown(r"$$\newcommand{\ket}[1]{|#1\rangle}$$"),
        markdown(r"$\newcommand{\half}{\tfrac12}$", "no-slide"),
        markdown("# All $x$\n\nIt costs \\$5, or \\$6.\n\n> A *quotation*"),
        markdown(r"So. Take \begin{equation}\ket{0} = \half\hat{\mathbf n}\label{a}\end{equation}"),
        markdown(r"As $\eqref{a}$ says, **it holds**. Or not."),
        markdown('<div class="alert">Mind $y$</div>\n\n<script>document.write("oh")</script>'),
        markdown("![a](lab%20setup.png) ![b](b(1).jpg 'B') ![c](<lab setup.png>) `![](no.png)`"),
        markdown('<img alt="d" src="lab setup.png">\n\n![e][sketch]\n\n[sketch]: c.svg'),
        markdown("![f](attachment:f.png)", attachments={"f.png": {"image/png": encoded("png")}}),
        markdown(f"| n | value |\n|---|---|\n{rows}"),
        markdown("".join(f"1. item{i}\n" for i in range(30))),
        markdown("<details><summary>A fold</summary>\n\nInside.\n\n</details>"),
        markdown("```mermaid\ngraph LR; A-->B\n```"),
        v4.new_raw_cell("raw <words>"),
        code("plot()", {"image/svg+xml": SVG, "text/plain": "<Figure size 640x480>"}),
        code("photo", {"image/jpeg": encoded("jpeg")}, {"image/gif": encoded("gif")}),
        code("words", {"text/latex": r"The mean is $\bar x$ here"}, {"text/markdown": "*So* $z$"}),
        code("table", {"text/html": "<table><tr><td>cell</td></tr></table>"}),
        code("record", {"application/json": {"key": 1}}),
        code("slider", {"application/vnd.jupyter.widget-view+json": {}, "text/plain": "Slider"}),
        code("chart", {"text/html": "<div></div><script>draw()</script>"}),
        code("1 / 0"),
    ]
    cells[-1].outputs = [
        v4.new_output("stream", text="".join(f"\x1b[31mline{i}\x1b[0m <b>\n" for i in range(60))),
        v4.new_output("error", ename="ZeroDivisionError", evalue="by zero", traceback=[]),
    ]
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "all.ipynb")
    return tmp_path / "all.ipynb"


def test_key_sentences_are_shown_and_prose_is_left_to_the_speaker():
    text = "It opens. Filler. A **term**. More filler. So we get\n$$x = 1,$$\nwhere x is new. End."
    shown, notes = deck(markdown(f"## Topic\n\n{text}"), markdown("Private", "no-slide"))
    assert shown == ["Topic It opens. A term . So we get $$x = 1,$$ where x is new."]
    assert "More filler" in notes and "Private" not in notes
    assert "More filler" in deck(markdown(text, "slide"))[0][0]


def test_an_answer_never_shares_a_slide_with_its_question():
    shown, notes = deck(
        markdown("## Topic\n\nWhat do you expect?"),
        code("print(7)", {"text/plain": "7"}),
        markdown("### Task\n\nSix sevens.", "exercise"),
        markdown("Count.", "hint"),
        markdown("It is 42.", "solution"),
        markdown("Go **on**."),
    )
    assert shown == [
        "Topic What do you expect?",
        "Topic 7",
        "Task Six sevens.",
        "Task It is 42.",
        "Topic Go on .",
    ]
    assert "Count." in notes and "print(7)" in notes


@pytest.mark.parametrize(
    ("source", "formulas"),
    [
        ("| a | b |\n|---|---|\n| $|0\\rangle$ | $|c|^2$ |", ["$|0\\rangle$", "$|c|^2$"]),
        ("So\n$$\na\n- b\n=\nc\n$$", ["$$\na\n- b\n=\nc\n$$"]),
        (
            "<div>$a<b$ \\begin{align}u\\end{align}</div>",
            ["$a<b$", "$$\\begin{align}u\\end{align}$$"],
        ),
        (r"\\(a*b*c\\) and \\[d\\]", ["$a*b*c$", "$$d$$"]),
        (r"$\text{if $x$}$, not \$5 or \$6", [r"$\text{if $x$}$"]),
        ("`$a$` <td>$5</td><td>$6</td>\n\n~~~\n$HOME\n\n$PATH$\n~~~", []),
    ],
)
def test_formulas_are_found_as_jupyterlab_finds_them(source, formulas):
    page = BeautifulSoup(typesetting.markdown(source), "html.parser")
    assert [formula.text for formula in page(class_="math")] == formulas


def test_html_stays_within_its_cell():
    shown, notes = deck(
        markdown("# Topic\n\n<div><script>alert(1)</script>Open"),
        markdown("</section><div>Said", "notes"),
        markdown('<details><summary class="a">Why</summary>\n\nType `<details>`.\n\n</details>'),
    )
    assert shown == ["Topic Open Why Type <details> ."] and notes.strip() == "Said"


def test_everything_is_held_or_named(everything, tmp_path, capsys):
    assert main(["export", "slides", str(everything), "-o", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert all(word in said for word in ("'slider'", "'chart'", "Mermaid"))
    text = (tmp_path / "all.slides.html").read_text(encoding="utf-8")
    page = BeautifulSoup(text[: text.index("</main>")], "html.parser").main
    assert [image["src"][:11] for image in page("img")] == ["data:image/"] * 9
    for words in ("quotation", "Inside", "raw <words>", "cell", '"key"', "line59 <b>", "by zero"):
        assert words in page.text
    assert not page("script") and "<Figure" not in page.text


@pytest.fixture(scope="module")
def present():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium)

        def present(source, folder):
            assert main(["export", "slides", str(source), "-o", str(folder)]) == 0
            page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
            page.goto((folder / f"{source.stem}.slides.html").as_uri(), wait_until="commit")
            page.wait_for_selector("body.ready", timeout=120_000)
            return page

        yield present
        browser.close()


@pytest.mark.release
@pytest.mark.parametrize("source", lessons.paths(), ids=lambda path: path.stem)
def test_a_lessons_slides_fit_and_are_whole(source, present, tmp_path):
    with present(source, tmp_path) as page:
        assert page.evaluate(FAULTS) == []


@pytest.mark.release
def test_everything_is_typeset_and_long_blocks_run_on(everything, present, tmp_path):
    page = present(everything, tmp_path)
    assert page.evaluate(FAULTS) == []
    assert page.locator("section").first.inner_text().startswith("All")
    words = page.locator("main").inner_text().split()
    for stem, count in {"row": 40, "item": 30, "line": 60}.items():
        assert [w for w in words if w.startswith(stem)] == [f"{stem}{i}" for i in range(count)]
    assert "The mean is" in " ".join(words) and "Or not." not in " ".join(words)

    with page.expect_popup() as opened:
        page.keyboard.press("s")
    assert "Or not." in opened.value.inner_text("body")
    opened.value.keyboard.press("ArrowRight")
    page.wait_for_function("Math.round(scrollY) == 720")
    assert "Slide 2 of" in opened.value.inner_text("body")
