"""Finds the modules that the studio's compiler imports, and writes them as bytecode for site_studio.py.

This runs under Pyodide, since only its Python writes bytecode that it can read. The studio then starts
without compiling any, and holds a third of NumPy and of the standard library.
"""

import importlib
import importlib.util
import json
import marshal
import os
import sys
import zipfile
from pathlib import Path

# Those that are imported only by some request, or to report a mistake.
LATE = (
    "playground.formats.stills", "compression.zstd", "numpy.fft", "zipfile", "numpy.ma", "encodings.cp437",
    "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig", "encodings.unicode_escape", "_strptime",
    "_colorize", "stringprep", "tomllib._re", "playground.export.page_archive",
)  # fmt: skip
WHOLE = ("cmap", "tomlkit", "playground/core")
AS_SOURCE = ("cmap/data/cmasher", "cmap/data/colorcet")  # seldom used, and twice as large as bytecode
NO_DOCSTRINGS = 2  # for the standard library alone: ours are the functions' help, and NumPy builds on its own
UNCHECKED = 1  # bytecode's flag for: do not look for the source


def bytecode(source: bytes, name: str, optimize: int = 0) -> bytes:
    code = compile(source, name, "exec", dont_inherit=True, optimize=optimize)
    return importlib.util.MAGIC_NUMBER + UNCHECKED.to_bytes(4, "little") + bytes(8) + marshal.dumps(code)


def main() -> None:
    os.environ["PLAYGROUND_DATA"] = "/data"
    sys.dont_write_bytecode = True
    from playground.export import page_studio

    for name in LATE:
        importlib.import_module(name)
    text = Path("presets/systems/lenia.toml").read_text("utf-8")
    for wants, given in (("look", text), ("preset", text), ("look", text.replace("conv(", "cnv("))):
        page_studio.answer(
            json.dumps({"wants": wants, "name": "a", "text": given, "moved": [], "photo": None})
        )

    files = {Path(file) for each in list(sys.modules.values()) if (file := getattr(each, "__file__", None))}
    here, (library,) = Path.cwd(), (Path(each) for each in sys.path if each.endswith(".zip"))
    with zipfile.ZipFile(library) as source, zipfile.ZipFile("stdlib.zip", "w") as written:
        for name in source.namelist():
            if library / name in files:
                written.writestr(
                    zipfile.ZipInfo(f"{name}c"), bytecode(source.read(name), name, NO_DOCSTRINGS)
                )
    paths = {path.relative_to(here) for path in files if path.is_relative_to(here)}
    paths |= {path for folder in WHOLE for path in Path(folder).rglob("*.*") if path.suffix != ".pyc"}
    paths |= set(Path().glob("cmap-*.dist-info/METADATA"))
    with zipfile.ZipFile("modules.zip", "w") as written:
        for path in sorted(paths):
            name, content = str(path), path.read_bytes()
            if path.suffix == ".py" and not name.startswith(AS_SOURCE):
                name, content = f"{name}c", bytecode(content, name)
            written.writestr(zipfile.ZipInfo(name), content)


main()
