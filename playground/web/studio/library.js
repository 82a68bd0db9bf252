// The library's cards, the reader's drafts above them, and their search.

import { byId, make } from "../dom.js";
import { allDrafts, deleteDraft } from "./drafts.js";
import { titleOf } from "./links.js";
import { changesTheLook } from "./looks.js";

const FRAMING = /^\s*(\[[^\]]*\]|(text = )?'''|)\s*$/; // a line that says nothing of a draft
const MOST_LETTERS = 200; // of what tells a draft apart

/** A preset's picture, which the studio holds as WebP. @param {string} name */
export function thumbnail(name) {
  return `data:image/webp;base64,${byId(`picture of ${name}`).textContent}`;
}

/** @param {Entry[]} library @param {(entry: Entry) => unknown} open @param {(entry: Entry) => unknown} addLayer */
export function addLibrary(library, open, addLayer) {
  const card = (/** @type {Entry} */ entry) => {
    const picture = make("img", { src: thumbnail(entry.name), alt: "", loading: "lazy" });
    const title = `Add ${entry.title} as a layer`;
    const item = make(
      "li",
      {},
      make(
        "button",
        { className: "card", title: entry.about, onclick: () => open(entry) },
        picture,
        entry.title,
      ),
      make("button", { className: "layer", title, ariaLabel: title, onclick: () => addLayer(entry) }, "+"),
    );
    if (entry === library[0]) item.lastChild?.remove(); // the first look is the studio's own, which no stack can name
    item.dataset.words = [entry.name, entry.title, entry.about, entry.category].join(" ").toLowerCase();
    return item;
  };
  for (const category of new Set(library.map((entry) => entry.category))) {
    const cards = library.filter((entry) => entry.category === category).map(card);
    byId("shelves").append(make("section", {}, make("h2", {}, category), make("ul", {}, ...cards)));
  }
  byId("search").oninput = filterBySearch;
}

/** Hides the cards and drafts that lack a word of the search, whatever its ending. */
function filterBySearch() {
  const typed = /** @type {HTMLInputElement} */ (byId("search")).value.toLowerCase();
  const words = typed.split(/[^\p{L}\p{N}]+/u).map((word) => word.replace(/(?<=.{3})(ing|ed|s)$/, ""));
  for (const item of byId("library-page").querySelectorAll("li"))
    item.hidden = !words.every((word) => item.dataset.words?.includes(word));
}

/** The lines that are in all of these texts. @param {{ text: string }[]} sources */
function sharedLines(sources) {
  const [first, ...others] = sources.map(({ text }) => new Set(text.split("\n")));
  return new Set([...first].filter((line) => others.every((each) => each.has(line))));
}

/** What tells a draft apart: its moved settings, and its lines that are not `usual`. @param {Draft} draft @param {Set<string>} usual */
function differences(draft, usual) {
  const settings = [...new URLSearchParams(draft.fragment)]
    .filter(([name, value]) => value && changesTheLook(name))
    .map(([name, value]) => `${name.replace(/^page\./, "")} ${value}`);
  const lines = draft.text
    .split("\n")
    .filter((line) => !FRAMING.test(line) && !titleOf(line) && !usual.has(line));
  return [...settings, ...lines].join(" · ").slice(0, MOST_LETTERS);
}

/** @param {Entry[]} library @param {(draft: Draft) => unknown} open */
export function listDrafts(library, open) {
  const drafts = allDrafts();
  // A draft is compared with the library's preset of its name, or else with the other drafts of that name.
  const usual = new Map();
  for (const [name, family] of Map.groupBy(drafts, (draft) => draft.name)) {
    const original = library.find((entry) => entry.name === name);
    usual.set(name, sharedLines(original ? [original] : family));
  }
  const rows = drafts.map((draft) => {
    const title = titleOf(draft.text) ?? draft.name;
    const when = new Date(draft.written).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "short",
    });
    const remove = () => {
      if (confirm(`Delete the draft “${title}” of ${when}?`)) deleteDraft(draft);
      listDrafts(library, open);
    };
    const words = [
      make("span", {}, title),
      make("time", {}, when),
      make("small", {}, differences(draft, usual.get(draft.name))),
    ];
    const item = make(
      "li",
      {},
      make("button", { onclick: () => open(draft) }, ...words),
      make("button", { ariaLabel: `Delete the draft ${title}`, onclick: remove }, "×"),
    );
    item.dataset.words = `${draft.name} ${draft.text}`.toLowerCase();
    return item;
  });
  byId("drafts").replaceChildren(...rows);
  filterBySearch();
}
