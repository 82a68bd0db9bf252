// The editor: CodeMirror, with our colours, help from the function table, and numbers that can be dragged.

import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, indentWithTab, insertNewlineKeepIndent, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentUnit } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import { byId, clamp, make } from "../dom.js";
import { addUndoControls, undoHistory } from "./history.js";
import { isLocked } from "./locking.js";
import { nudged, openCall, scan } from "./tokens.js";

/** @import { Token } from "./tokens.js" */
/** @typedef {"typing" | "drag" | "undo" | "replacement"} EditKind a redo is an undo; a replacement is of all the text */

const PIXELS_A_PLACE = 5; // of a drag, for each step of a number's last digit
const USUAL_HINT = "It runs as you type. Drag a number sideways to turn it.";

export class Editor {
  /** @type {string[]} those that the running preset defines */
  #names = [];
  /** @type {Map<string, Word>} */
  #words;
  #scanned;
  #extensions;
  #quiet = false;
  #height = 0; // when it was last resized

  /** @param {Record<string, Word>} words @param {(kind: EditKind, before: string) => void} onEdit */
  constructor(words, onEdit) {
    this.#words = new Map(Object.entries(words));
    this.#scanned = StateField.define({
      create: (/** @type {any} */ state) => this.#coloured(state.doc.toString()),
      update: (/** @type {any} */ old, /** @type {any} */ change) =>
        change.docChanged || change.isUserEvent("define") ? this.#coloured(change.newDoc.toString()) : old,
      provide: (/** @type {any} */ field) =>
        EditorView.decorations.from(field, (/** @type {any} */ each) => each.marks),
    });
    this.#extensions = [
      this.#scanned,
      lineNumbers(),
      EditorState.changeFilter.of(() => this.#quiet || !isLocked()),
      EditorView.domEventHandlers({ beforeinput: isLocked }), // a menu's undo passes the filter
      undoHistory,
      bracketMatching(),
      indentUnit.of("    "),
      EditorView.lineWrapping,
      EditorView.darkTheme.of(true),
      EditorView.contentAttributes.of({ "aria-label": "The preset's text" }),
      EditorState.languageData.of(() => [{ commentTokens: { line: "#" } }]),
      autocompletion({
        override: [(/** @type {any} */ context) => this.#completions(context)],
        icons: false,
      }),
      hoverTooltip((/** @type {any} */ _, /** @type {number} */ at) => this.#tooltip(at)),
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        { key: "Enter", run: insertNewlineKeepIndent },
        indentWithTab,
        ...defaultKeymap,
      ]),
      EditorView.domEventHandlers({
        // The studio opens a dropped file. CodeMirror would also type its text into the draft.
        drop: (/** @type {DragEvent} */ event) => Boolean(event.dataTransfer?.files.length),
        pointerdown: (/** @type {PointerEvent} */ event) => this.#dragNumber(event),
        mousedown: (/** @type {MouseEvent} */ event) => this.#pressNumber(event),
      }),
      EditorView.updateListener.of((/** @type {any} */ update) => {
        if (update.selectionSet || update.docChanged) this.#showHint();
        if (update.docChanged && !this.#quiet)
          onEdit(editKind(update.transactions[0]), update.startState.doc.toString());
      }),
    ];
    this.view = new EditorView({ parent: byId("editor") });
    addUndoControls(this.view);
    new ResizeObserver(() => this.#keepCaretInSight()).observe(byId("editor"));
  }

  /** A phone's keyboard, or a message beneath the text, may take the room where the caret was. */
  #keepCaretInSight() {
    const { view } = this;
    const { top, height } = view.scrollDOM.getBoundingClientRect();
    const caret = view.hasFocus && view.coordsAtPos(view.state.selection.main.head);
    if (caret && top <= caret.top && caret.top < top + this.#height) view.dispatch({ scrollIntoView: true });
    this.#height = height;
  }

  /** Takes the names that the running preset defines. They hide any built-in ones. @param {string[]} names */
  define(names) {
    if (String(names) === String(this.#names)) return;
    this.#names = names;
    this.view.dispatch({ userEvent: "define" });
  }

  /** @returns {string} */
  get text() {
    return this.view.state.doc.toString();
  }

  /** Shows another preset, at its maths and with no history. @param {string} text */
  open(text) {
    this.view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
    const step = this.view.state.doc.toString().search(/^step *=/m);
    const top = this.view.state.doc.lineAt(Math.max(0, step)).number > 6 ? step : 0; // past any long captions
    this.view.dispatch({ effects: EditorView.scrollIntoView(top, { y: "start", yMargin: top ? 12 : 99 }) });
    this.mark(null);
    byId("hint").replaceChildren(USUAL_HINT);
  }

  /** Replaces the text, as one step to undo. It does not count as typing. @param {string} insert */
  replace(insert) {
    this.#quiet = true;
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert },
      annotations: isolateHistory.of("full"),
    });
    this.#quiet = false;
  }

  showTop() {
    this.view.dispatch({ effects: EditorView.scrollIntoView(0, { y: "start", yMargin: 99 }) });
  }

  /** Marks a mistake at its place, and says it beneath the text. @param {Problem | null} problem */
  mark(problem) {
    const { state } = this.view;
    const diagnostics = [];
    const words = problem?.reason ?? problem?.message ?? "";
    byId("problem").textContent = problem?.line ? `Line ${problem.line}: ${words}` : words;
    byId("problem").onclick = null;
    document.body.classList.toggle("mistaken", problem !== null);
    if (problem?.line) {
      const line = state.doc.line(clamp(problem.line, 1, state.doc.lines));
      const before = [...line.text].slice(0, (problem.column ?? 1) - 1).join(""); // Python counts an emoji as one
      const from = clamp(line.from + before.length, line.from, Math.max(line.from, line.to - 1));
      const to = Math.min(Math.max(state.wordAt(from)?.to ?? 0, from + 1), line.to);
      diagnostics.push({ from, to, severity: "error", message: words });
      byId("problem").onclick = () => {
        this.view.dispatch({
          selection: { anchor: Math.min(from, this.view.state.doc.length) },
          scrollIntoView: true,
        });
        this.view.focus();
      };
    }
    this.view.dispatch(setDiagnostics(state, diagnostics));
  }

  /** @param {string} text */
  #coloured(text) {
    const found = scan(text);
    const marks = found.tokens.flatMap(({ from, to, kind }) => {
      const word = kind === "name" && this.#builtIn(text.slice(from, to));
      const shade =
        kind !== "name" ? kind : text[to] === "(" ? "call" : word && !word.usage.includes("(") ? "given" : "";
      return shade ? [Decoration.mark({ class: `is-${shade}` }).range(from, to)] : [];
    });
    return { ...found, marks: Decoration.set(marks) };
  }

  /** @param {"tokens" | "maths"} list @param {number} at @returns {Token | undefined} */
  #find(list, at, kind = "maths") {
    return this.view.state
      .field(this.#scanned)
      [list].find((/** @type {Token} */ each) => each.kind === kind && each.from <= at && at <= each.to);
  }

  /** The built-in function or value at a place. @param {number} at */
  #wordAt(at) {
    const token = this.#find("tokens", at, "name");
    return token && this.#builtIn(this.view.state.sliceDoc(token.from, token.to));
  }

  /** @param {string} name */
  #builtIn(name) {
    return this.#names.includes(name) ? undefined : this.#words.get(name);
  }

  /** @param {any} context */
  #completions(context) {
    const [typed, maths] = [context.matchBefore(/[\p{L}_][\p{L}\p{N}_]*/u), this.#find("maths", context.pos)];
    if (
      !maths ||
      !(typed || context.explicit) ||
      ["comment", "number", "string"].some(
        (kind) => Number(this.#find("tokens", context.pos - 1, kind)?.to) >= context.pos,
      )
    )
      return null;
    const own = this.#names.map((label) => ({ label, boost: 1 }));
    const given = [...this.#words].filter(([label]) => !this.#names.includes(label));
    const options = [
      ...own,
      ...given.map(([label, { usage, help }]) => ({ label, detail: usage.slice(label.length), info: help })),
    ];
    // A name that is whole needs no list, which would take the Enter that ends its line.
    if (!context.explicit && options.some(({ label }) => label === typed.text)) return null;
    return { from: typed?.from ?? context.pos, options };
  }

  /** @param {number} pos */
  #tooltip(pos) {
    const word = this.#wordAt(pos);
    return word
      ? { pos, above: true, create: () => ({ dom: make("div", { className: "help" }, ...described(word)) }) }
      : null;
  }

  /** Says how to call the function that the caret is on or in. */
  #showHint() {
    const { state } = this.view;
    const at = state.selection.main.head;
    const maths = this.#find("maths", at);
    const call = maths && openCall(state.sliceDoc(Math.max(maths.from, at - 2000), at));
    const [own, around] = [this.#wordAt(at), call && this.#words.get(call.name)];
    const isCall = own?.usage.includes("(");
    byId("hint").replaceChildren(
      ...(around && !isCall ? described(around, call) : own ? described(own) : [USUAL_HINT]),
    );
  }

  /** The number that a plain press is on, with its sign. @param {MouseEvent} event */
  #numberUnder({ target, button, shiftKey }) {
    const element = target instanceof Element && !button && !shiftKey && target.closest(".is-number");
    const token = element && this.#find("tokens", this.view.posAtDOM(element), "number");
    if (!token) return null;
    const isNegative = /[=(,["'*/+]\s*-$/.test(
      this.view.state.sliceDoc(Math.max(0, token.from - 9), token.from),
    );
    return { from: token.from - Number(isNegative), to: token.to };
  }

  /** One press on a number may start a drag, so it selects nothing. Two select all of it. @param {MouseEvent} event */
  #pressNumber(event) {
    const number = event.detail < 3 && this.#numberUnder(event);
    if (number && event.detail === 2)
      this.view.dispatch({ selection: { anchor: number.from, head: number.to } });
    return Boolean(number);
  }

  /** @param {PointerEvent} press */
  #dragNumber(press) {
    const [number, { view }] = [this.#numberUnder(press), this];
    if (!number) return;
    const original = view.state.sliceDoc(number.from, number.to);
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    const time = Transaction.time.of(Date.now()); // shared by its changes, so that one undo takes them all back
    let [written, hasMoved] = [original, false];
    const move = (/** @type {PointerEvent} */ event) => {
      const places = Math.trunc((event.x - press.x) / PIXELS_A_PLACE);
      const insert = places ? nudged(original, places) : original;
      if (insert === written) return;
      if (!hasMoved) view.scrollDOM.setPointerCapture(press.pointerId); // the number's own element is replaced
      view.dispatch({
        changes: { from: number.from, to: number.from + written.length, insert },
        userEvent: "input.type.drag",
        annotations: time,
      });
      [written, hasMoved] = [insert, true];
    };
    const selected = view.state.selection.main; // a double click selects the number, which stays so
    const release = (/** @type {PointerEvent} */ event) => {
      dragging.abort();
      if (hasMoved || event.type === "pointercancel" || view.state.selection.main !== selected) return;
      view.dispatch({ selection: { anchor: view.posAtCoords(event, false) } });
      view.focus();
    };
    addEventListener("pointermove", move, options);
    addEventListener("pointerup", release, options);
    addEventListener("pointercancel", release, options);
  }
}

/** @param {any} transaction @returns {EditKind} */
function editKind(transaction) {
  if (transaction.isUserEvent("input.type.drag")) return "drag";
  if (transaction.isUserEvent("undo") || transaction.isUserEvent("redo")) return "undo";
  const { length } = transaction.startState.doc;
  let keptLetters = 0;
  transaction.changes.iterGaps((/** @type {number[]} */ ...[, , letters]) => {
    keptLetters += letters;
  });
  return length && !keptLetters ? "replacement" : "typing";
}

/** A word's usage and help, with the argument that is being written picked out. @param {Word} word @param {{ argument: number, keyword: string }} [call] */
function described({ usage, help }, call) {
  const [, name, inside] = /^(\w+)\((.*)\)$/.exec(usage) ?? [];
  if (!call || !name) return [make("code", {}, usage), ` ${help}`];
  const parts = inside.split(/, (?![^(]*\))/);
  const rest = parts.findIndex((part) => part.startsWith("*"));
  const place = call.keyword
    ? parts.findIndex((part) => part.split("=")[0] === call.keyword)
    : Math.min(call.argument, rest < 0 ? parts.length : rest);
  const marked = parts.flatMap((part, index) => [
    index ? ", " : "",
    index === place ? make("b", {}, part) : part,
  ]);
  return [make("code", {}, `${name}(`, ...marked, ")"), ` ${help}`];
}
