// Undo and redo of the text: their buttons, and their keys wherever the focus is.

import { history, historyKeymap, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { EditorView, keymap } from "@codemirror/view";
import { byId } from "../dom.js";
import { isLocked, unlocked } from "./locking.js";

const BUTTONS_HEIGHT = 52; // px, of which the caret keeps clear

/** The editor's extension. The buttons show once there is something to undo or redo. */
export const undoHistory = [
  history(),
  keymap.of(historyKeymap),
  EditorView.scrollMargins.of(() => ({ bottom: byId("history").hidden ? 0 : BUTTONS_HEIGHT })),
  EditorView.updateListener.of((/** @type {any} */ { state }) => {
    byId("undo").toggleAttribute("disabled", !undoDepth(state));
    byId("redo").toggleAttribute("disabled", !redoDepth(state));
    byId("history").hidden = !undoDepth(state) && !redoDepth(state);
  }),
];

/** @param {any} view the editor's */
export function addUndoControls(view) {
  const run = (/** @type {(view: any) => boolean} */ command) => unlocked().then(() => command(view));
  byId("undo").onclick = () => run(undo);
  byId("redo").onclick = () => run(redo);
  byId("history").onmousedown = (event) => event.preventDefault(); // so that a phone's keyboard stays
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const key = event.key?.toLowerCase(); // autofill's events have none
    if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
    const isTyping = /** @type {HTMLElement} */ (event.target).matches(".cm-content, .typed");
    if (byId("maths-page").hidden || (isTyping && !isLocked())) return;
    event.preventDefault();
    run(key === "y" || event.shiftKey ? redo : undo);
  };
  addEventListener("keydown", onKey, { capture: true });
}
