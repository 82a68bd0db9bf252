"""A text that is being edited: its caret, its selection, its history, and the part of it that shows."""

import re
from collections import deque
from typing import NamedTuple

from playground.workspace.code import tokens
from playground.workspace.code.tokens import line_end, line_start

INDENT = "    "
_MOST_STEPS = 1000  # of history
_WORD_AHEAD = re.compile(r"\n|[^\S\n]*(?:\w+|[^\w\s]+)?")
_WORD = re.compile(r"\d*\.\d+|\w+|[^\S\n]+|.")
_WHOLE_PRESET = re.compile(r"^format *= *\d+ *(?:#.*)?$", re.MULTILINE)


class Version(NamedTuple):
    text: str
    anchor: int
    caret: int


class TextBuffer:
    """Offsets count in the whole preset's text, even while only its step shows.

    The selection runs from `anchor` to `caret`.
    """

    def __init__(self, text: str) -> None:
        self.text, self.anchor, self.caret = text, 0, 0
        self._past: deque[Version] = deque(maxlen=_MOST_STEPS)
        self._future: list[Version] = []
        self._run = ""  # the kind of the last edit, while more of that kind would join it in the history
        self._wants_step = True
        self._hidden: tuple[str, str] | None = None  # what lies before and after the step
        self._find_step()

    @property
    def only_step(self) -> bool:
        return self._hidden is not None

    @property
    def start(self) -> int:
        """The offset in the text of the first letter that is shown."""
        return len(self._hidden[0]) if self._hidden else 0

    @property
    def end(self) -> int:
        return len(self.text) - (len(self._hidden[1]) if self._hidden else 0)

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.anchor, self.caret), max(self.anchor, self.caret)

    @property
    def selected(self) -> str:
        return self.text[slice(*self.selection)]

    def show_step(self, only: bool) -> None:
        """Show only the step, if the text has one, or else all of it."""
        self._wants_step, self._hidden = only, None
        self._find_step()

    def _find_step(self) -> None:
        text, step = self.text, tokens.scan(self.text).step
        if self._hidden:  # it stays as it is for an edit inside it, even one that breaks the TOML
            before, after = self._hidden
            if not (text.startswith(before) and text[len(before) :].endswith(after)):
                self._hidden = None
        if self._wants_step and step and not self._hidden:
            start = step.start + text.startswith("\n", step.start, step.end)
            end = step.end - text.endswith("\n", start, step.end)
            if text.startswith(('"', "'"), step.end):
                self._hidden = text[:start], text[end:]
        self.anchor, self.caret = self._within(self.anchor), self._within(self.caret)

    def _within(self, offset: int) -> int:
        return min(max(offset, self.start), self.end)

    # Moving

    def move(self, offset: int, *, select: bool = False) -> None:
        self.caret, self._run = self._within(offset), ""
        if not select:
            self.anchor = self.caret

    def select(self, start: int, end: int) -> None:
        self.move(start)
        self.move(end, select=True)

    def beside(self, direction: int, *, word: bool = False) -> int:
        """The offset one letter or one word from the caret, forwards (1) or backwards (-1)."""
        if not word:
            return self._within(self.caret + direction)
        ahead = self.text[self.caret :] if direction > 0 else self.text[: self.caret][::-1]
        found = _WORD_AHEAD.match(ahead)
        return self._within(self.caret + direction * (found.end() if found else 0))

    def line_at(self, offset: int) -> tuple[int, int]:
        return self._within(line_start(self.text, offset)), self._within(line_end(self.text, offset))

    def word_at(self, offset: int) -> tuple[int, int]:
        words = _WORD.finditer(self.text, *self.line_at(offset))
        return next((word.span() for word in words if word.end() > offset), (offset, offset))

    def home(self) -> int:
        """The line's first letter, or, from there, its very start."""
        start, end = self.line_at(self.caret)
        first = start + len(_indent_of(self.text[start:end]))
        return start if self.caret == first else first

    # Editing

    def replace(self, start: int, end: int, new: str, run: str = "") -> None:
        """Replace a stretch, and put the caret after it. Edits of one `run` are undone together."""
        text = self.text[:start] + new + self.text[end:]
        caret = start + len(new)
        if self._hidden and (quote := self._hidden[0][-1]) in "\"'" and {"\n", quote} & set(new):
            before, after = self._hidden
            if not before.endswith(3 * quote):  # a step on one line now needs long quotes
                code = text[len(before) : len(text) - len(after)]
                self._hidden = f"{before}{2 * quote}\n", f"\n{2 * quote}{after}"
                text, caret = code.join(self._hidden), caret + 3
        self._change(Version(text, caret, caret), run)

    def rewrite(self, text: str, selection: tuple[int, int] | None = None) -> None:
        """Take another text, as one step of the history. The caret keeps to its place unless given one."""
        if text == self.text:
            return
        same = shared_start(text, self.text)
        is_after = self.caret > same and text.endswith(self.text[self.caret :])
        caret = self.caret + is_after * (len(text) - len(self.text))
        self._change(Version(text, *(selection or (caret, caret))))

    def type(self, letters: str) -> None:
        start, end = self.selection
        if letters.startswith(" ") and self.text[start - 1 : start] != " ":
            self._run = ""  # so that typing is undone a word at a time
        self.replace(start, end, letters, "typing")

    def paste(self, pasted: str) -> None:
        """Insert some text. A whole preset that is pasted over the whole step replaces the whole text."""
        pasted = re.sub(r"\r\n?", "\n", pasted).expandtabs(len(INDENT))
        if self.selection == (self.start, self.end) and _WHOLE_PRESET.search(pasted):
            self.rewrite(pasted, (0, 0))
        elif pasted:
            self.replace(*self.selection, pasted)

    def delete(self, direction: int, *, word: bool = False) -> None:
        """Delete the selection, or else what is beside the caret. In an indent, that is one level."""
        start, end = self.selection
        if start == end:
            before = self.text[self.line_at(start)[0] : start]
            if direction < 0 and before and not before.strip(" "):
                start -= (len(before) - 1) % len(INDENT) + 1
            else:
                start, end = sorted((start, self.beside(direction, word=word)))
        self.replace(start, end, "", "deleting")

    def new_line(self) -> None:
        """Break the line. A colon or an open bracket indents the next further, and a return less."""
        text, (start, end) = self.text, self.selection
        first = self.line_at(start)[0]
        indent, brackets = _indent_of(text[first:start]), tokens.open_brackets(text, start)
        words = [each.of(text) for each in tokens.between(text, first, start) if each.kind != "comment"]
        if brackets:
            indent += INDENT * (brackets[-1].start >= first)
        elif tokens.code_at(text, start):
            while above := tokens.open_brackets(
                text, first + len(indent)
            ):  # go to the statement's first line
                first = self.line_at(above[0].start)[0]
                indent = _indent_of(text[first:start])
            if words[-1:] == [":"]:
                indent += INDENT
            elif text.startswith("return ", first + len(indent), start):
                indent = indent[: -len(INDENT)]
        kept = self.line_at(start)[0] + len(text[self.line_at(start)[0] : start].rstrip(" "))
        self.replace(kept, end + len(_indent_of(text[end : self.end])), f"\n{indent}")

    def indent(self, direction: int) -> None:
        """Indent the selected lines (1), or take a level off them (-1). With none, insert spaces."""
        if direction > 0 and self.anchor == self.caret:
            column = self.caret - self.line_at(self.caret)[0]
            self.replace(self.caret, self.caret, INDENT[column % len(INDENT) :])
        elif direction > 0:
            self._change_lines(r"^(?=.)", INDENT)
        else:
            self._change_lines(rf"^(?: {{1,{len(INDENT)}}}|\t)", "")

    def toggle_comment(self) -> None:
        lines = self.text[slice(*self._selected_lines())]
        if re.search(r"^[ \t]*[^#\s]", lines, re.MULTILINE):
            self._change_lines(r"^([ \t]*)(?=\S)", r"\1# ")
        else:
            self._change_lines(r"^([ \t]*)# ?", r"\1")

    def _selected_lines(self) -> tuple[int, int]:
        start, end = self.selection
        return self.line_at(start)[0], self.line_at(max(start, end - 1))[1]

    def _change_lines(self, pattern: str, replacement: str) -> None:
        start, end = self._selected_lines()
        lines = re.sub(pattern, replacement, self.text[start:end], flags=re.MULTILINE)
        caret = max(start, self.caret + len(lines) - (end - start))
        selection = (caret, caret) if self.anchor == self.caret else (start, start + len(lines))
        self.rewrite(self.text[:start] + lines + self.text[end:], selection)

    # History

    def undo(self) -> None:
        if self._past:
            self._future.append(self._version)
            self._restore(self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append(self._version)
            self._restore(self._future.pop())

    @property
    def _version(self) -> Version:
        return Version(self.text, self.anchor, self.caret)

    def _change(self, new: Version, run: str = "") -> None:
        if new.text != self.text:
            if not run or run != self._run:
                self._past.append(self._version)
            self._future.clear()
            self._run = run
        self.text, self.anchor, self.caret = new
        self._find_step()

    def _restore(self, version: Version) -> None:
        step = self.text[self.start : self.end]
        (self.text, self.anchor, self.caret), self._run = version, ""
        self._find_step()
        if self.text[self.start : self.end] == step:  # or the change could not be seen
            self.show_step(False)
            self.select(version.anchor, version.caret)


def shared_start(one: str, other: str) -> int:
    """How many letters two texts start with alike."""
    unlike = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(unlike, min(len(one), len(other)))


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
