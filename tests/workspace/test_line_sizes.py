"""Lines and planes each keep a size of their own kind."""

from tests.workspace.driver import OpenWorkspace


def test_a_chosen_size_goes_only_to_presets_of_its_kind():
    with OpenWorkspace("heat") as window:
        switcher = window.switcher

        def shape_of(name):
            window.go(name)
            return switcher.settings.shape

        window.do(switcher.resize, (32, 48))
        assert shape_of("kdv") == (1, 512)
        window.do(switcher.resize, (1, 128))
        assert [shape_of(name) for name in ("life", "signal", "heat")] == [(32, 48), (1, 128), (32, 48)]
