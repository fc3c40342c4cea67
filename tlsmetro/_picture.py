"""A picture as a notebook output, with its alternative text."""

import base64
import html
import io
from typing import Any

from PIL import Image


def bundle(pixels: Image.Image, alt: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A picture as a notebook output: its data and its metadata."""
    if not isinstance(alt, str) or not alt.strip():
        raise ValueError(f"alt must be a sentence that describes the figure, got {alt!r}")
    file = io.BytesIO()
    # A palette makes the file a third of the size; a round of k-means keeps flat greys grey.
    pixels.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=10**7).save(file, "png")
    png = base64.b64encode(file.getvalue()).decode()
    # JupyterLab gives an image/png output no alternative text, so HTML carries the picture too.
    tag = f'<img alt="{html.escape(alt)}" src="data:image/png;base64,{png}">'
    data = {"image/png": png, "text/html": tag, "text/plain": f"<Figure: {alt}>"}
    return data, {"image/png": {"alt": alt}}


def pixels_of(figure: Any) -> Image.Image:
    """A matplotlib figure as it would be saved, on white."""
    file = io.BytesIO()
    figure.savefig(file, format="png", facecolor="white", pil_kwargs={"compress_level": 0})
    return Image.open(file)
