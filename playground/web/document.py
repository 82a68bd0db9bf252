"""Puts the runtime, a look's words and its packed data into one HTML file that needs no other."""

import base64
import hashlib
import html
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from playground.version import __version__

FORMAT = 1  # of the data; data.js has the same
_FOLDER = Path(__file__).resolve().parent
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
# A third of the runtime is types, comments and indentation, which the source keeps for its readers.
_FOR_READERS = re.compile(r"/\*[* ](?s:.*?)\*/ ?|(?:(?<=[;,]) |^ *)// .*|^export |^ +", re.MULTILINE)
# A string is kept, and so is the rest of a line from where a template or a regular expression may begin.
_JS_SPACE = re.compile(
    r"""("[^"]*"|(?:[`']|(?<! )/|/(?! )).*)|(?<=[,;:=?{}()<>*|&]) | (?=[:=?{}()<>*|&!\[])"""
    r"|(?<=[\w)\]]) (?=[-+] |[-+]=)|(?<= [-+]) (?![-+])"
)
_CSS_SPACE = re.compile(r"""("[^"]*")|(?<=[,:]) | (?=\{)""")
_IDLE_BREAK = re.compile(r"(?<=[;,{(\[])\n|\n(?=[})\]])")
_LAST_MARK = re.compile(r"[;,]$(?=\n[})\]])", re.MULTILINE)
_PRIVATE = re.compile(r"(?<=this\.)#\w+")
_CONSTANT = re.compile(r"(?<=const )[A-Z_]{4,}(?==)")
_CONST_KEYWORD = re.compile(r"(?<![\w.\"])const(?=[ {\[])")
_LONE_ARGUMENT = re.compile(r"(?<!\w)\((\w+)\)(?==>)")
_TOKEN = re.compile(
    r"(?P<i>(?<!\")#.*)|#\w*|(?P<b>\b[A-Za-z_]\w*(?=\())|(?P<u>\b\d+\.?\d*(?:e-?\d+)?j?)|\w+|(?s:.)"
)
_ORDERS = range(3)
_TRIAL_WORDS = 1 << 14


class Listing(NamedTuple):
    """A preset's text, in the parts that a page keeps in step with its controls."""

    text: str  # all but the views
    views: Mapping[str, str]  # the table of each, the main one first
    slots: Mapping[str, tuple[str, str]]  # for each marker in the text: a setting's name, and its value


def source(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")


def template(name: str) -> Template:
    """An HTML file without its indentation, and with the parts that a page and the studio share put in."""
    parts = {part: source(f"{part}.html") for part in ("stage", "restore")}
    return Template(re.sub(r"(?m)^ +", "", Template(source(name)).safe_substitute(parts)))


def _squeezed(text: str, space: re.Pattern[str]) -> str:
    """Source without what only its readers need. `space` matches idle spaces, or as group 1 what to keep."""
    lines = filter(str.strip, _FOR_READERS.sub("", text).splitlines())
    return _IDLE_BREAK.sub("", _LAST_MARK.sub("", "\n".join(space.sub(r"\1", line) for line in lines)))


@cache
def script(*, for_a_line: bool = True) -> str:
    """Join the modules into one script, each after those that it imports, with short private names."""
    modules = {path.name: source(path.name) for path in sorted(_FOLDER.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()}).static_order()
    text = "\n".join(
        _squeezed(_IMPORT.sub("", modules[name]), _JS_SPACE)
        for name in order
        if for_a_line or name != "plots.js"
    )
    short = {
        name: f"{'#' if name[0] == '#' else '$'}{chr(97 + at % 26)}{at // 26 or ''}"
        for names in (_PRIVATE.findall(text), _CONSTANT.findall(text))
        for at, name in enumerate(sorted(set(names)))
    }
    text = _CONST_KEYWORD.sub("let", text)  # shorter, and the linter has checked that none is assigned again
    text = _LONE_ARGUMENT.sub(r"\1", text)
    return re.sub(
        r"#\w+|(?<![\w\"])(?<![\w)\]]\.)[A-Z_]{4,}\b", lambda name: short.get(name[0], name[0]), text
    )


def packed(data: bytes) -> bytes:
    """Compress 32-bit words for `readArray` in data.js, as differences, which are small if smooth."""

    def planes(words: np.ndarray, order: int) -> bytes:
        for _ in range(order):
            words = np.diff(words, prepend=np.int32(0))
        folded = (words << 1 ^ words >> 31).astype("<i4")
        return zlib.compress(bytes([order]) + folded.view(np.uint8).reshape(-1, 4).T.tobytes())

    words = np.frombuffer(data, "<i4")
    trial = words[max(0, len(words) - _TRIAL_WORDS) // 2 :][:_TRIAL_WORDS]
    return planes(words, min(_ORDERS, key=lambda order: len(planes(trial, order))))


def document(
    words: Mapping[str, str],
    step: str,
    preset: Listing,
    links: Mapping[str, str],
    data: Mapping[str, Any],
    arrays: Sequence[bytes],
    still: bytes,
    studio: str = "",
) -> str:
    """Fill in page.html. `words` go in by name, as text; `arrays` are `packed`; `still` is WebP.

    `studio` is the address that opens this look for editing, if there is one.
    """
    style, code = _squeezed(source("page.css"), _CSS_SPACE), script(for_a_line=bool(data.get("line")))
    description = json.dumps({"format": FORMAT, **data}, separators=(",", ":"), allow_nan=False)
    return template("page.html").substitute(
        {name: html.escape(text) for name, text in words.items()},
        edit=f'href="{html.escape(studio)}"' if studio else "hidden",
        step=_highlighted(step),
        preset=_listed(preset),
        links="".join(f'<a href="{html.escape(to)}">{html.escape(label)}</a>' for label, to in links.items()),
        policy=f"default-src 'none'; script-src {digest(code)}; style-src {digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        version=__version__,
        style=style,
        script=code,
        still=as_base64(still),
        packed="\n".join(
            f'<script class="packed" type="application/octet-stream">{as_base64(each)}</script>'
            for each in (zlib.compress(description.encode(), 9), *arrays)
        ),
    )


def _listed(preset: Listing) -> str:
    """The preset as HTML, for `followSettings` in listing.js."""
    text = _highlighted(preset.text)
    for marker, (name, value) in preset.slots.items():
        text = text.replace(marker, f'<u data-setting="{html.escape(name)}">{html.escape(value)}</u>')
    return text + "".join(
        f'<code data-view="{html.escape(name)}"><span>\n</span>{_highlighted(table)}</code>'
        for name, table in preset.views.items()
    )


def _highlighted(code: str) -> str:
    def marked(token: re.Match[str]) -> str:
        text, tag = html.escape(token[0], quote=False), token.lastgroup
        return f"<{tag}>{text}</{tag}>" if tag else text

    # A line is a block, so that where it wraps it can hang.
    return "".join(f"<span>{_TOKEN.sub(marked, line)}\n</span>" for line in code.strip().split("\n"))


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def digest(text: str) -> str:
    return f"'sha256-{as_base64(hashlib.sha256(text.encode()).digest())}'"
