"""Joins the editor's text to the draft, and keeps what it offers, explains and marks as wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from playground.core.language import hints
from playground.core.language.source import PresetError
from playground.errors import InputError, PlaygroundError
from playground.workspace.code import names, sliders, tokens
from playground.workspace.code.buffer import TextBuffer
from playground.workspace.code.names import CallHint, Name, Names
from playground.workspace.editing import Editing
from playground.workspace.layer_text import LayerText
from playground.workspace.modes import Mode
from playground.workspace.part import ModelPart, Services


class Mistake(NamedTuple):
    start: int
    end: int
    reason: str


class CodeEditor(ModelPart):
    """Each preset and each layer has a buffer, with a history, for as long as the window is open.

    A change that comes from elsewhere, such as a revert or a reload, is one step of that history.
    """

    def __init__(self, services: Services, editing: Editing, shown: LayerText) -> None:
        super().__init__(services)
        self._editing, self._shown = editing, shown
        self._buffers: dict[tuple[str, str | None], TextBuffer] = {}
        self.buffer = TextBuffer("")
        self.offers: list[Name] = []  # for the word before the caret
        self.chosen: int | None = None  # the offer that was picked with the arrows
        self.new_slider = ""  # the name of the last one that was made
        self.wants_keys = False  # whether its box is to take the keyboard, as soon as that shows
        self.awaits_text = False  # whether typing must wait for a preset that is on its way
        self._judged: tuple[PlaygroundError | None, str] = None, ""  # the last problem, and its draft
        self._follow()

    def tick(self, seconds: float) -> None:
        self.wants_keys &= Mode.EDITOR in self.modes
        self._follow()

    def start_typing(self) -> None:
        """Open the editor on the preset that was just sent for, with the caret at the end of its step."""

        def arrived(_: object) -> None:
            self._editing.follow()
            if self._editing.edited:  # the same preset was on, with a mistake typed into it
                self._editing.revert()
            with self.changing() as buffer:
                buffer.move(buffer.end)
            self.awaits_text = False

        self.modes.open(Mode.EDITOR)
        self.wants_keys = self.awaits_text = True
        self.client.call(bool, arrived)

    def _follow(self) -> None:
        text, key = self._shown.text, (self._editing.file, self._shown.held)
        if key not in self._buffers:
            self._buffers[key] = TextBuffer(text)
        if self._buffers[key] is not self.buffer or text != self.buffer.text:
            self.buffer, self.offers = self._buffers[key], []
            self.buffer.rewrite(text)
        if self._editing.problem is not self._judged[0]:
            self._judged = self._editing.problem, self._editing.text

    @contextmanager
    def changing(self) -> Iterator[TextBuffer]:
        """Edit the buffer, or move its caret, inside this. The offers close, and the draft follows."""
        self._follow()
        before, self.offers = self.buffer.text, []
        yield self.buffer
        if self.buffer.text != before:
            self._shown.type(self.buffer.text)

    @property
    def is_broken(self) -> bool:
        return self._editing.problem is not None

    @property
    def is_judged(self) -> bool:
        """Whether the draft is still the one in which the last mistake was found."""
        return self._judged[1] == self._editing.text

    @property
    def names(self) -> Names:
        return names.names_in(self.buffer.text, self.layer.preset)

    def type(self, letters: str) -> None:
        """Type at the caret, and offer names for a word that is not yet whole."""
        with self.changing() as buffer:
            buffer.type(letters)
        if names.word_before(buffer.text, buffer.caret) not in (None, buffer.caret):
            self.offer()
            word = tokens.token_at(buffer.text, buffer.caret - 1)
            if word and (word.kind == "keyword" or word.of(buffer.text) in self.names):
                self.offers = []

    def delete(self, direction: int, *, word: bool = False) -> None:
        was_offering = bool(self.offers)
        with self.changing() as buffer:
            buffer.delete(direction, word=word)
        if was_offering and names.word_before(buffer.text, buffer.caret) != buffer.caret:
            self.offer()

    def offer(self) -> None:
        self.offers, self.chosen = names.completions(self.buffer.text, self.buffer.caret, self.names), None

    def choose(self, direction: int) -> None:
        self.chosen = ((self.chosen or 0) + direction) % len(self.offers)

    def complete(self, index: int | None = None) -> None:
        """Put an offer in place of the word: a function with its bracket, an argument with its sign."""
        offer = self.offers[(self.chosen or 0) if index is None else index]
        ending = {"function": "(", "argument": "="}.get(offer.kind, "")
        with self.changing() as buffer:
            start, end = names.word_before(buffer.text, buffer.caret), buffer.caret
            end += len(ending) * buffer.text.startswith(ending, end)
            buffer.replace(buffer.caret if start is None else start, end, offer.name + ending)

    def signature(self) -> CallHint | None:
        """The call that the caret is in."""
        return names.signature_at(self.buffer.text, self.buffer.caret, self.names)

    def name_at(self, offset: int) -> Name | None:
        token = tokens.token_at(self.buffer.text, offset)
        return token and names.named(token, self.buffer.text, self.names)

    def number_at(self, caret: int | None = None) -> tokens.Token | None:
        """The number at a place, by default the caret's, that could be made a slider."""
        return sliders.number_at(self.buffer.text, self.buffer.caret if caret is None else caret)

    def unknown_at(self, caret: int) -> tokens.Token | None:
        """The name at a place, if it has no value and so could be made a slider."""
        return sliders.unknown_at(self.buffer.text, caret, self.names)

    def _slider_word(self, caret: int | None) -> tokens.Token | None:
        """The number or unknown name at a place, or else the unknown name that is marked as wrong."""
        caret, mistake = self.buffer.caret if caret is None else caret, self.mistake
        if word := self.number_at(caret) or self.unknown_at(caret):
            return word
        return self.unknown_at(mistake.start) if mistake and _is_unknown(self._judged[0]) else None

    def make_slider(self, caret: int | None = None) -> None:
        """Make a slider of a number or an unknown name. If that cannot work, say why and change nothing."""
        self._follow()
        buffer, text = self.buffer, self.buffer.text
        if not (word := self._slider_word(caret)):
            raise InputError("put the caret on a number or a new name in the maths, to make it a slider")

        def refuse(problem: PlaygroundError) -> None:
            reason = problem.reason if isinstance(problem, PresetError) else problem
            self.notices.error(f"{word.of(text)} was not made a slider: {reason}")

        def adopt() -> None:
            with self.changing() as now:
                if now is not buffer or now.text != text:
                    return refuse(InputError("the text changed meanwhile"))
                now.move(word.end)
                now.rewrite(new.text, (new.start + len(new.name),) * 2)
            self.new_slider = new.name
            self._editing.apply(bool)
            made = "a slider" if is_name else f"the slider {new.name}"
            self.notices.toast(f"{word.of(text)} is now {made}")

        def judge(problem: PlaygroundError) -> None:
            if is_name and _is_unknown(problem) and repr(new.name) not in str(problem).partition(";")[0]:
                return adopt()  # another name is still to be made a slider
            refuse(problem)

        try:
            if is_name := word.kind == "name":
                new = sliders.with_named_slider(text, word)
            else:
                new = sliders.with_slider(text, word, self.names)
        except PlaygroundError as problem:
            return refuse(problem)
        self._editing.check(self._shown.draft_with(new.text), adopt, judge)

    @property
    def mistake(self) -> Mistake | None:
        """The word or the sign that is wrong, unless the text has changed since it was judged."""
        problem, text = self._judged[0], self.buffer.text
        if not (isinstance(problem, PresetError) and self._shown.wrong_line and self.is_judged):
            return None
        first = min(len(text), sum(len(line) + 1 for line in text.split("\n")[: problem.line - 1]))
        last = tokens.line_end(text, first)
        start = min(first + problem.column - 1, last)
        rest = list(tokens.between(text, start, last)) if start < last else []
        # The compiler points at where an expression starts, and may name the sign in it that is wrong.
        named = (each for each in rest if problem.reason.startswith(f"'{each.of(text)}' is not"))
        token = next(named, rest[0] if rest else None)
        start, end = (max(start, token.start), min(token.end, last)) if token else (start, start + 1)
        reason = problem.reason.replace(hints.NO_VALUE, "; a right click makes it a slider")
        return Mistake(start, end, reason)

    def message(self) -> str:
        """What is wrong with the draft, or else the running preset's warnings, or else that all is well."""
        problem = self._editing.problem
        if isinstance(problem, PresetError):
            line = "Line" if problem.file == self._shown.file else f"In {problem.file}, line"
            reason, advice = problem.reason, "The last good version is still running."
            if _is_unknown(problem):
                reason = reason.removesuffix(hints.NO_VALUE)
                advice = f"Right-click it or press {self.key('editor.slider')} to make it a slider."
            return f"{line} {problem.line}: {reason}\n{advice}"
        if problem or self.settings.warnings:
            return str(problem or "\n".join(self.settings.warnings))
        watching = f"\nWatching {path}" if (path := self._editing.path) else ""
        return f"Edits take over as you type, and the fields carry on.{watching}"

    def go_to_mistake(self) -> None:
        """Put the caret on the mistake, and show the whole text if it is outside the step."""
        with self.changing() as buffer:
            if mistake := self.mistake:
                if not buffer.start <= mistake.start <= buffer.end:
                    buffer.show_step(False)
                buffer.move(mistake.start)

    def show_step(self, only: bool) -> None:
        with self.changing() as buffer:
            buffer.show_step(only)


def _is_unknown(problem: PlaygroundError | None) -> bool:
    return isinstance(problem, PresetError) and problem.reason.startswith("unknown name ")
