"""Writes small presets for tests."""


def preset(step, params="", **fields):
    """The step starts on line 3. Without `fields`, there is one: `a`, of noise."""
    starts = [f'{name} = "{start}"' for name, start in (fields or {"a": "noise()"}).items()]
    return "\n".join(["format = 1", "step = '''", step, "'''", "[fields]", *starts, "[params]", params])
