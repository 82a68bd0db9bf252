"""The command line, with one more feature, which prints the words that the lab draws."""

from playground.ui import features
from playground.ui.feature import Feature
from playground.ui.features.analyser import AnalyserView
from playground.ui.features.radial_plot import verdict
from tests.ui.inspector import main


class Spy(Feature):
    said = frozenset()

    def draw(self):
        by_kind = {type(feature): feature for feature in self.context.features}
        analysis = by_kind[AnalyserView]
        lines = {
            f"panes: {'; '.join(placed.pane.title for placed in self.stage.placed)}.",
            f"readout: {analysis.readout}",
            f"verdict: {verdict(analysis.estimator)}",
            f"editor: {self.workspace.code.message()}",
            f"full screen: {self.modes.full_screen}",
        }
        for line in lines - self.said:
            print(line, flush=True)
        self.said = lines


features.FEATURES += (Spy,)
main()
