"""Imports all of `playground.core`, and with it alone prints what `playground check FILE --wgsl` does.

Run it with any number of preset files. `.ci/pyodide` runs it in WebAssembly.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

from playground import core
from playground.core.codegen.listings import wgsl_listing
from playground.core.reading import read_preset
from playground.core.transforms.lowering import lower


def wgsl(path):
    preset = read_preset(path.read_text("utf-8"), path.name)
    choices = {name: each.value for name, each in preset.params.items() if each.options}
    changed = [each for field in preset.fields.values() for each in field.channels if each in preset.updates]
    lowered = lower([preset.updates[each] for each in changed], preset.shape, choices)
    return wgsl_listing(dict(zip(changed, lowered, strict=True)), preset.shape)


if __name__ == "__main__":
    for module in pkgutil.walk_packages(core.__path__, "playground.core."):
        importlib.import_module(module.name)
    for name in sys.argv[1:]:
        print(wgsl(Path(name)))
