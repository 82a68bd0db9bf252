"""The declarations in kernels/wgsl/, of which a shader takes only those that it uses."""

import re
from functools import cache

from playground.resources import KERNELS

_FOLDER = KERNELS.parent / "wgsl"
_COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
# One starts at the margin, and runs on over indented lines and a closing brace.
_DECLARATION = re.compile(r"^(?:fn|struct|var<private>) (\w+).*(?:\n[ }].*)*", re.MULTILINE)
_WORD = re.compile(r"(?<![.\w])[A-Za-z_]\w*")


@cache
def declarations() -> dict[str, str]:
    files = (_COMMENT.sub("", path.read_text(encoding="utf-8")) for path in sorted(_FOLDER.glob("*.wgsl")))
    return {found[1]: found[0] for text in files for found in _DECLARATION.finditer(text)}


def linked(entry: str, own: dict[str, str]) -> dict[str, str]:
    """What an entry point uses, directly or not, of a shader's own declarations and of the library's."""
    known, pending = declarations() | own, [entry]
    used: set[str] = set()
    while pending:
        found = (set(_WORD.findall(pending.pop())) & known.keys()) - used
        used |= found
        pending += [known[name] for name in found if name in own or "$" not in known[name]]
    return {name: text for name, text in known.items() if name in used and "$" not in text}
