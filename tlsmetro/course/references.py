"""What a notebook refers to outside itself: pictures, other notebooks and files."""

import mimetypes
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from urllib.parse import quote, unquote

from nbformat import NotebookNode

# Markdown in which nothing else is markup: code, comments and escaped characters.
CODE = r"""
    (?P<fence>```+|~~~+) [^`\n]*\n (?s:.*?) (?P=fence)
  | (?P<ticks>`+) (?:.|\n(?!\n))*? (?P=ticks)
  | <!-- (?s:.*?) -->
  | \\[$`!]
"""
# A formula, in each of the ways that JupyterLab knows.
FORMULA = r"""
    (?:\$\$|\\\\\[) (?P<display>(?s:.+?)) (?:\$\$|\\\\\])
  | (?P<environment> \\begin(?P<name>\{[a-zA-Z]+\*?\}) (?s:.*?) \\end(?P=name) )
  | (?:\$|\\\\\()
    (?P<inline> (?> \\\w+\{[^{}]*\} | \\. | (?!\n\n|</\w)[^$] )+? )  # within a paragraph or a tag
    (?:\$|\\\\\))
"""
# Each pattern first matches code and formulas, so that what looks like an address in them stays.
PICTURE = rf"""(?imx) {CODE} | {FORMULA}
  | (?P<before> !\[ (?:[^][]|\[[^][]*])* ]\(\s*                  # ![words](
      | <(?:img|audio|video|source)\b [^>]*? \bsrc\s*=\s*["']?
      | <iframe\b [^>]*? \bsrc=["'] (?=https?:)
      | ^\ *\[[^]]+]:\s* (?=(?:<.+|\S+)\.(?:png|jpe?g|gif|svg|webp)\b) )  # for ![words][name]
    (?P<path> (?<=")[^"]+ | (?<=')[^']+ | <[^>]+> | (?:[^\s()>]++|\([^()]*\))+ )
"""
NOTEBOOK = r"""(?P<path> (?:[^():"<>\n]|\([^()]*\))+? \.ipynb ) (?:\#[^()"]*)?"""
LINKS = [
    rf"""(?x) {CODE} | {FORMULA} | \[ (?P<text>(?:[^][]|\[[^][]*])*) ]\(<? {NOTEBOOK} [^()]* \)""",
    rf"""(?x) {CODE} | <a\s [^>]*? href=["'] {NOTEBOOK} ["'][^>]*> (?P<text>(?s:.*?)) </a>""",
]
# What may be the name of a file or a folder: a string, the target of a link, or a script.
FILE_NAME = r"""(?mx) (?: ["'] | ]\(<? | ]:\ | %run\ | %load\ )
    (\.*[\w/] [^"'<>\n\#]*?) \ * (?= ["')>\#] | $ )
"""
MODULE = r"(?m)^\s*(?:from|import) (\w+)"


def data_address(kind: str, content: str) -> str:
    """An address that holds a picture of a notebook, which is in base 64 unless it is SVG."""
    encoded = b64encode(content.encode()).decode() if "<" in content else "".join(content.split())
    return f"data:{kind};base64,{encoded}"


@dataclass
class References:
    """Makes a notebook fit to leave its `folder`, and notes what is `left_out`.

    `links` gives the new name of each notebook that is exported with it.
    """

    folder: Path
    links: Mapping[Path, str]
    left_out: list[str]

    def resolve(self, cell: NotebookNode) -> None:
        """Embed the pictures of a cell and its outputs, and mend their links."""
        self.attachments = cell.get("attachments", {})
        if cell.cell_type == "markdown":
            cell.source = self.resolved(cell.source)
            if "attachment:" not in cell.source:
                cell.pop("attachments", None)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            for kind in data.keys() & {"text/html", "text/markdown"}:
                data[kind] = self.resolved(data[kind])

    def resolved(self, text: str) -> str:
        for pattern in LINKS:
            text = re.sub(pattern, self.link, text)
        text = re.sub(PICTURE, self.picture, text)
        self.name_files(text)
        return text

    def picture(self, found: re.Match) -> str:
        address = found["path"]
        if not address or address.startswith("data:"):
            return found[0]
        if re.match("(https?:)?//", address):
            self.left_out.append(f"{address} (fetched when shown)")
            return found[0]
        name = unquote(unescape(address.strip("<>")))
        for kind, data in self.attachments.get(name.removeprefix("attachment:"), {}).items():
            return found["before"] + data_address(kind, data)
        file = self.folder / re.sub(r"(?<=\w{3})[?#][^.]*$", "", name)  # as in a.png?raw=true
        kind = mimetypes.guess_type(file)[0] or ""
        if not (re.match("image|audio|video", kind) and file.is_file()):
            raise ValueError(f"there is no picture {file}: put it there, or remove it")
        return f"{found['before']}data:{kind};base64,{b64encode(file.read_bytes()).decode()}"

    def link(self, found: re.Match) -> str:
        if not (path := found["path"]):
            return found[0]
        if target := self.links.get((self.folder / unquote(path)).resolve()):
            return found[0].replace(path, quote(target))
        self.left_out.append("links to other notebooks (their words stay)")
        return found["text"]

    def name_files(self, text: str) -> None:
        """Note the files beside the notebook that a text needs, which an export does not carry."""
        modules = [name + suffix for name in re.findall(MODULE, text) for suffix in (".py", "/")]
        for name in [*map(unquote, re.findall(FILE_NAME, text)), *modules]:
            file = self.folder / name
            if name[0] != "/" and name not in self.links.values() and os.path.exists(file):
                self.left_out.append(f"{name} (copy it beside the export)")
