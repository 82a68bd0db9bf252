"""`playground`, with one more feature, which tells a test where the named widgets are and what is open.

The test makes the file `$INSPECTOR/question`, and the next frame replaces it with `answer`.
"""

import json
import os
from pathlib import Path

import dearpygui.dearpygui as dpg

from playground.cli import main
from playground.media.frames import Frame
from playground.timeline.traces import TracesStatus
from playground.ui import features, keyboard
from playground.ui.feature import Feature
from playground.ui.features.bars import StatusBar
from playground.ui.features.overlays import Messages
from playground.workspace.modes import Mode


def rectangle(item):
    """On the screen, or None if it was not drawn in the last frame."""
    state = dpg.get_item_state(item)
    if "rect_min" in state:
        return [*state["rect_min"], *state["rect_size"]] if state["visible"] else None
    return [*state["pos"], *state["rect_size"]]  # a child window, in a dock at the origin


def uploaded_bytes():
    """In each frame: Dear PyGui sends every raw texture in a registry, drawn or not."""
    raw = (item for item in dpg.get_all_items() if dpg.get_item_type(item).endswith("RawTexture"))
    sent = (item for item in raw if dpg.get_item_type(dpg.get_item_parent(item)).endswith("Registry"))
    return sum(16 * dpg.get_item_width(item) * dpg.get_item_height(item) for item in sent)


class Inspector(Feature):
    def tick(self, seconds):
        folder = Path(os.environ["INSPECTOR"])
        if self.stage.placed and (folder / "question").exists():
            (folder / "answer").write_text(json.dumps(self._report()), encoding="utf-8")
            (folder / "question").unlink()

    def _report(self):
        named = {item: dpg.get_item_user_data(item) for item in dpg.get_all_items()}
        drawn = {name: item for item, name in named.items() if isinstance(name, str) and rectangle(item)}
        docks, stage = (*self.layout.docks, *self.layout.overlays.values()), self.layout.stage_box
        bar = next(each for each in self.context.features if isinstance(each, StatusBar))
        messages = next(each for each in self.context.features if isinstance(each, Messages))
        browsing, sheet = self.workspace.sheet.browsing, self.workspace.sheet.source.status
        traces, code = self.snapshot.status(TracesStatus), self.workspace.code
        return {
            "boxes": {
                "window": (0, 0, dpg.get_viewport_client_width(), dpg.get_viewport_client_height()),
                "stage": stage,
                **{dock.name: dock.box for dock in docks if dock.box},
                **{name: rectangle(item) for name, item in drawn.items()},
            },
            "panes": [
                (stage.left + each.box.left, stage.top + each.box.top, *each.box[2:])
                for each in self.stage.placed
            ],
            "zoom": self.stage.placed[0].pan_zoom.zoom,
            "speed": self.settings.speed,
            "params": dict(self.settings.params),
            "finish": dict(self.settings.finish),
            "signals": dict(self.settings.signals),
            "bindings": dict(self.settings.bindings),
            "moving": {
                name: {"seconds": each.seconds, "shape": each.layout.shape}
                for name, each in self.settings.inputs.items()
                if isinstance(each, Frame)
            },
            "preset": self.preset.name,
            "shape": self.settings.shape,
            "layer": self.layer.name,
            "code": code.buffer.text[code.buffer.start : code.buffer.end],
            "offers": [each.name for each in code.offers],
            "editor message": code.message(),
            "blackout": self.settings.blackout,
            "master": self.settings.master,
            "cueing": self.settings.cueing,
            "scene": self.workspace.show.place,
            "step": self.snapshot.step,
            "pictures": self.stage.pictures_shown,
            "titles": [each.pane.title for each in self.stage.placed],
            "drawn": bool(self.snapshot.pictures) and not self.snapshot.compiling,
            "preparing": messages.sign_strength,
            "cards": self.stage.cards,
            "machine": bar.machine(),
            "notice": self.notices.showing and self.notices.showing.text,
            "options": {name: dpg.get_item_configuration(item).get("items") for name, item in drawn.items()},
            "texts": {name: dpg.get_value(item) for name, item in drawn.items()},
            "typing": {
                name: dpg.get_value(item)
                for name, item in drawn.items()
                if dpg.get_item_state(item).get("active")
            },
            "uploaded": uploaded_bytes(),
            "menu": keyboard.menu_is_open(),
            "modes": [mode.value for mode in Mode if mode in self.modes],
            "actions": [(action.name, action.key, action.menu) for action in self.workspace.actions],
            "sheet": sheet
            and {name: each for name, each in vars(sheet).items() if name not in ("pixels", "params")},
            "cursor": browsing and browsing.cursor,
            "chosen": browsing and browsing.chosen,
            "traces": traces and {name: each[-200:].tolist() for name, each in traces.traces.items()},
            "rewound_to": traces.now if traces and traces.rewound else None,
        }


features.FEATURES += (Inspector,)

if __name__ == "__main__":
    main()
