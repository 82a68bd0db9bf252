// The library's cards, the reader's drafts above them, and their search.

import { byId, make } from "../dom.js";
import { allDrafts, deleteDraft } from "./drafts.js";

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
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/[^\p{L}\p{N}]+/u);
    for (const item of byId("shelves").querySelectorAll("li"))
      item.hidden = !words.every((word) => item.dataset.words?.includes(word));
  };
}

/** @param {(draft: Draft) => unknown} open */
export function listDrafts(open) {
  const rows = allDrafts().map((draft) => {
    const title = /^title *= *"(.{1,80}?)"/m.exec(draft.text)?.[1] ?? draft.name;
    const when = new Date(draft.written).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "medium",
    });
    const remove = () => {
      if (confirm(`Delete the draft “${title}” of ${when}?`)) deleteDraft(draft);
      listDrafts(open);
    };
    return make(
      "li",
      {},
      make("button", { onclick: () => open(draft) }, title, make("time", {}, when)),
      make("button", { ariaLabel: `Delete the draft ${title}`, onclick: remove }, "×"),
    );
  });
  byId("drafts").replaceChildren(...rows);
}
