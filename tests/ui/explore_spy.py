"""`playground`, with an inspector that reports on the contact sheet and the measures too."""

from playground.cli import main
from playground.timeline.traces import TracesStatus
from playground.ui import features
from playground.ui.features.sheet import ContactSheet
from tests.ui.inspector import Inspector


class Spy(Inspector):
    def _report(self):
        feature = next(each for each in self.context.features if isinstance(each, ContactSheet))
        sheet, traces = feature.source.status, self.snapshot.status(TracesStatus)
        return super()._report() | {
            "sheet": sheet
            and {name: each for name, each in vars(sheet).items() if name not in ("pixels", "params")},
            "cursor": feature.browsing and feature.browsing.cursor,
            "chosen": feature.browsing and feature.browsing.chosen,
            "traces": traces and {name: each[-200:].tolist() for name, each in traces.traces.items()},
            "rewound_to": traces.now if traces and traces.rewound else None,
        }


features.FEATURES = tuple(Spy if each is Inspector else each for each in features.FEATURES)

if __name__ == "__main__":
    main()
