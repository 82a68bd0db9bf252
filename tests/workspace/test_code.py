"""The code editor's model: tokens, editing, history, offers, mistakes and new sliders."""

import tomllib

import numpy as np
import pytest

from playground import Simulation
from playground.core.reading import read_preset
from playground.engine.commands import LoadPreset
from playground.formats import drafts, presets
from playground.workspace.code import names, sliders, tokens
from playground.workspace.code.buffer import TextBuffer
from playground.workspace.code.wrapping import Rows
from tests.workspace.driver import OpenWorkspace

STEP = "half = a / 2  # größe 7\nfor i in range(3):\n    a = warp(half, zoom=0.99) + 0.25 * k * a**2"
TEXT = f'''format = 1
title = "Take 5"
size = "24x16"
step = """
{STEP}
"""

[fields]
a = {{ start = "noise()", range = [0, 1] }}

[params]
k = {{ value = 1, help = "How much, from 0" }}   # a comment to keep

# What shows
[views]
bright = "1.5 * a"
'''


def with_step(step):
    return TEXT.replace(STEP, step)


def buffer_of(step):
    """A buffer on a step in which | is the caret, and two of them a selection."""
    buffer = TextBuffer(with_step(step.replace("|", "")))
    buffer.select(buffer.start + step.index("|"), buffer.start + step.rindex("|") - step.count("|") + 1)
    return buffer


def shown(buffer):
    return f"{buffer.text[buffer.start : buffer.caret]}|{buffer.text[buffer.caret : buffer.end]}"


@pytest.fixture
def space(tmp_path):
    (tmp_path / "mine.toml").write_text(TEXT, encoding="utf-8")
    with OpenWorkspace(tmp_path / "mine.toml") as space:
        space.settle()
        yield space


def type_at(space, after, letters):
    with space.code.changing() as buffer:
        buffer.move(buffer.text.index(after) + len(after))
    for letter in letters:
        space.code.type(letter)


def test_maths_is_told_from_prose_and_from_toml():
    kinds = {each.of(TEXT): each.kind for each in tokens.between(TEXT, 0, len(TEXT))}
    assert kinds.items() >= {
        '"Take 5"': "string", '"How much, from 0"': "string", "# größe 7": "comment", "[views]": "table",
        "bright": "key", "for": "keyword", "warp": "call", "noise": "call", "1.5": "number", "**": "mark",
    }.items()  # fmt: skip


def test_every_letter_of_a_half_typed_text_is_in_one_token_and_one_row():
    for end in range(len(TEXT)):
        text = TEXT[:end]
        found = "".join(each.of(text) for each in tokens.between(text, 0, end))
        assert "".join(found.split()) == "".join(text.split())
    rows = Rows(TEXT, 0, len(TEXT), 20)
    assert "".join("\n" * bool(row.line) + TEXT[row.start : row.end] for row in rows.rows) == f"\n{TEXT}"
    assert max(row.indent + row.end - row.start for row in rows.rows) <= 20
    assert all(rows.offset(*rows.cell(offset)) == offset for offset in range(len(TEXT) + 1))


def test_every_built_in_preset_opens_on_its_step():
    for entry in presets.listing():
        buffer = TextBuffer(entry.text)
        step = tomllib.loads(entry.text).get("step")
        assert (buffer.text[buffer.start : buffer.end].strip() if buffer.only_step else None) == (
            step and step.strip()
        )


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("def g(a):  # why|", TextBuffer.new_line, "def g(a):  # why\n    |"),
        ("def g(a):\n    b = a|", TextBuffer.new_line, "def g(a):\n    b = a\n    |"),
        ("def g(a):\n    return a|", TextBuffer.new_line, "def g(a):\n    return a\n|"),
        ("a = 1  # so:|", TextBuffer.new_line, "a = 1  # so:\n|"),
        ("a = mix(a, | b)", TextBuffer.new_line, "a = mix(a,\n    |b)"),
        ("a = mix(a,\n    b,|", TextBuffer.new_line, "a = mix(a,\n    b,\n    |"),
        ("a = mix(a,\n    b)|", TextBuffer.new_line, "a = mix(a,\n    b)\n|"),
        ("if 1:\n        |a", lambda buffer: buffer.delete(-1), "if 1:\n    |a"),
        ("a = größe|", lambda buffer: buffer.delete(-1, word=True), "a = |"),
        ("|a", lambda buffer: buffer.delete(-1), "|a"),
        ("a|", lambda buffer: buffer.delete(1), "a|"),
        ("|a\n\nb\n|c", lambda buffer: buffer.indent(1), "    a\n\n    b|\nc"),
        ("      a|", lambda buffer: buffer.indent(-1), "  a|"),
        ("  a|", TextBuffer.toggle_comment, "  # a|"),
        ("|# a\n  # b|", TextBuffer.toggle_comment, "a\n  b|"),
        ("|", lambda buffer: buffer.paste("if 1:\r\n\ta"), "if 1:\n    a|"),
        ("|a = 0|", lambda buffer: buffer.paste(with_step("a = 7")), "|a = 7"),
        ("a|", lambda buffer: buffer.type('"""'), 'a"""|'),
    ],
)
def test_an_edit_changes_only_the_step_and_is_undone(before, edit, after):
    buffer = buffer_of(before)
    edit(buffer)
    assert (shown(buffer), buffer.text) == (after, with_step(after.replace("|", "")))
    buffer.undo()
    assert buffer.text == with_step(before.replace("|", ""))
    buffer.redo()
    assert shown(buffer) == after


def test_a_step_on_one_line_takes_more():
    buffer = TextBuffer('step = "a = 1"  # kept\n')
    buffer.move(buffer.end)
    buffer.new_line()
    buffer.type('b = "c"')
    assert shown(buffer) == 'a = 1\nb = "c"|'
    assert buffer.text == 'step = """\na = 1\nb = "c"\n"""  # kept\n'


def test_typing_is_undone_by_words_and_an_undo_outside_the_step_shows_it():
    buffer = buffer_of("a|")
    buffer.show_step(False)
    buffer.move(TEXT.index("Take"))
    buffer.type("Mis")
    buffer.show_step(True)
    buffer.move(buffer.end)
    for letter in " = tanh":
        buffer.type(letter)
    buffer.undo()
    assert shown(buffer) == "a =|"
    buffer.undo()
    assert shown(buffer) == "a|"
    buffer.undo()
    assert shown(buffer) == with_step("a").replace("Take", "|Take")


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        (" + smoo", "smoothstep(low, high, a)"), (" + ha", "half"), (" + thet", "theta"),
        (" + lerp", "mix(a, b, amount)"), (" + warp(a, rot", "rotate=0"),
        ("\ndef soft(a, w=2): return a\nb = sof", "soft(a, w=2)"),
        (" + a", None), (" + 1e", None), ("  # smoo", None), (' + blur(a, edge="re', None),
    ],
)  # fmt: skip
def test_names_are_offered_for_a_word_of_the_maths(space, typed, first):
    type_at(space, "a**2", typed)
    assert (space.code.offers[0].usage if space.code.offers else None) == first


def test_a_completion_brings_the_signature_and_is_one_step_of_the_history(space):
    code = space.code
    type_at(space, "a**2", " + smoo")
    code.complete()
    assert "a**2 + smoothstep(\n" in space.editing.text
    arguments = []
    for typed in ("0", ", [1, 2", "][0], warp(a, zoom=", "1)", ")"):
        code.type(typed)
        arguments.append(code.signature() and code.signature().argument[0])
    assert arguments == ["low", "high", "zoom", "a", None]
    while "smoothstep" in space.editing.text:
        with code.changing() as buffer:
            buffer.undo()
    assert "a**2 + smoo\n" in space.editing.text


def test_the_functions_of_a_used_preset_are_offered(space):
    space.editing.edit(TEXT.replace("size", 'use = ["star-tools"]\nsize'))
    space.settle()
    type_at(space, "a**2", " + luck")
    assert space.code.offers[0].usage == "luck_of(tile)"


@pytest.mark.parametrize(
    ("right", "wrong", "marked", "in_step"),
    [
        ("warp(half", "warp(hlaf", "hlaf", True), ("a**2", "a^2", "^", True), ("0.99)", "0.99", "(", True),
        ("1.5 * a", "1.5 * nope", "nope", False), ("value = 1", "value = one", "one", False),
    ],
)  # fmt: skip
def test_a_mistake_is_marked_at_its_word_until_the_next_key(space, right, wrong, marked, in_step):
    code = space.code
    space.editing.edit(TEXT.replace(right, wrong))
    space.do(space.frame, 1)
    code.go_to_mistake()
    start, end, _ = code.mistake
    assert (code.buffer.text[start:end], code.buffer.caret, code.buffer.only_step) == (marked, start, in_step)
    code.type(" ")
    assert code.mistake is None


def test_a_history_outlives_a_revert_and_another_preset_and_typing_makes_a_draft(space):
    type_at(space, "a**2", "+1")
    typed = with_step(f"{STEP}+1")
    space.do(space.layer_text.revert)
    space.apply(LoadPreset(presets.find("talbot").text, "talbot.toml"))
    with space.code.changing() as buffer:
        buffer.undo()
    assert space.editing.text == presets.find("talbot").text
    assert [each.text for each in drafts.load_all().values()] == [typed]
    space.apply(LoadPreset(TEXT, "mine.toml"))
    with space.code.changing() as buffer:
        buffer.undo()
    assert space.editing.text == typed


@pytest.mark.parametrize(
    ("number", "name", "entry"),
    [
        ("0.99", "zoom", "value = 0.99, min = 0.95, max = 1"),
        ("0.25", "a_gain", "value = 0.25, min = 0, max = 0.5"),
        ("2  #", "half_scale", "value = 2, min = 0.2, max = 5"),
        ('2\n"""', "a_power", "value = 2, min = 1, max = 5, step = 1"),
        ("1.5", "bright_gain", "value = 1.5, min = 0, max = 5"),
    ],
)
def test_a_number_becomes_a_slider_and_nothing_else_changes(space, tmp_path, number, name, entry):
    space.code.show_step(False)
    space.do(space.code.make_slider, TEXT.index(number))
    expected = TEXT.replace(number, number.replace(number.split()[0], name))
    expected = expected.replace("to keep\n", f"to keep\n{name} = {{ {entry} }}\n")
    assert space.running.preset.text == expected and shown(space.code.buffer).count(f"{name}|") == 1
    (tmp_path / "new.toml").write_text(expected, encoding="utf-8")
    old, new = (Simulation(tmp_path / each, backend="cpu") for each in ("mine.toml", "new.toml"))
    old.step(), new.step()
    np.testing.assert_allclose(new.fields["a"], old.fields["a"], atol=1e-6)
    with space.code.changing() as buffer:
        buffer.undo()
    assert space.editing.text == TEXT


def test_unknown_names_become_sliders_one_by_one(space):
    space.do(space.editing.edit, text := TEXT.replace("0.25", "sin(rings * r + drift)"))
    assert "<editor.slider> to make it a slider" in space.code.message()
    assert space.code.mistake.reason == "unknown name 'rings'; a right click makes it a slider"
    assert not space.code.unknown_at(text.index("r + drift"))
    space.do(space.code.make_slider, text.index("rings"))
    space.do(space.code.make_slider, 0)  # the one that is marked
    assert not space.editing.problem and space.running.params.keys() >= {"rings", "drift"}


def test_a_number_that_must_be_constant_is_left_alone(space):
    space.do(space.code.make_slider, TEXT.index("3):"))
    assert space.message.startswith("3 was not made a slider: a whole number")
    assert space.editing.text == TEXT
    assert not any(space.code.number_at(TEXT.index(each)) for each in ("7\n", '5"', "1, help"))


@pytest.mark.parametrize(
    ("before", "after"),
    [("", ""), ("params = { j = 1 }\n", ""), ("params.j = 1\n", ""), ("", "\n[params.a_gain]\nvalue = 1")],
)
def test_a_slider_is_added_however_the_parameters_are_written(before, after):
    text = f'format = 1\n{before}step = "a = 0.5 * a"\n[fields]\na = 0{after}'
    known = names.names_in(text, old := read_preset(text, "old.toml"))
    new = sliders.with_slider(text, sliders.number_at(text, text.index("0.5")), known)
    assert set(read_preset(new.text, "new.toml").params) - set(old.params) == {new.name}
    assert new.text[new.start :].startswith(f"{new.name} * a")


def test_in_a_stack_the_selected_layer_gets_the_slider_and_has_its_own_history(tmp_path):
    (tmp_path / "mine.toml").write_text(TEXT, encoding="utf-8")
    stack = tmp_path / "two.toml"
    stack.write_text(
        'format = 1\nsize = "24x16"\n[layers.low]\npreset = "echo"\n[layers.top]\npreset = "mine.toml"'
    )
    with OpenWorkspace(stack) as space:
        space.do(space.code.make_slider, TEXT.index("0.25"))
        assert space.running.params["top.a_gain"] == 0.25 and "a_gain| * k" in shown(space.code.buffer)
        for layer, is_left in (("low", True), ("top", False)):
            space.layers.select(layer)
            with space.code.changing() as buffer:
                buffer.undo()
            assert ("a_gain" in space.editing.text) == is_left


@pytest.mark.parametrize(
    "domain", ['[domain]\nlength = "4 * pi"', 'domain.length = "4 * pi"', 'domain = { dt = "4 * pi" }']
)
def test_a_domain_is_maths_whose_sliders_stay_above_zero(domain):
    text = f'format = 1\nstep = "a = X * k"\n{domain}\n[fields]\na = 0'
    known = names.names_in(text, read_preset(text, "old.toml"))
    assert "dx" in [each.name for each in names.completions(text, text.index("pi"), known)]
    assert not sliders.unknown_at(text, text.index('k"'), known)
    new = sliders.with_slider(text, sliders.number_at(text, text.index("4")), known)
    slider = read_preset(new.text, "new.toml").params[new.name]
    assert 0 < slider.min < slider.value == 4 < slider.max


@pytest.mark.parametrize("name", ["dt", "kx", "X"])
def test_with_no_domain_its_names_can_become_sliders(space, name):
    space.do(space.editing.edit, text := TEXT.replace("0.25", name))
    space.do(space.code.make_slider, text.index(f"{name} * k"))
    assert not space.editing.problem and name in space.running.params
