"""A Jupyter Server extension: an explorer is saved as its picture.

A widget dies with its kernel, and a notebook that still refers to one reopens with an error.
"""

from collections.abc import Mapping
from typing import Any

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def strip_views(notebook: Mapping[str, Any]) -> None:
    """Remove the live view from the outputs of explorers, and from no other output."""
    for cell in notebook.get("cells", ()):
        for output in cell.get("outputs", ()):
            if "tlsmetro" in output.get("metadata", {}):
                output.get("data", {}).pop(WIDGET_VIEW, None)


def _before_save(model: Mapping[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook":
        strip_views(model.get("content") or {})


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
