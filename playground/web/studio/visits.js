// What Back and Forward bring back that no address holds: a look's dropped file and the visitor's pictures.

import { byId } from "../dom.js";
import { running } from "../shell.js";

/** @import { Source } from "./work.js" */
/** @typedef {{ source: Source, photo: ImageBitmap | null }} Visit */

const MOST_VISITS = 8; // as each may hold a large file

/** The name of the tab's present entry in its history, which is given one if it has none. */
export function entryName() {
  if (!history.state?.entry)
    history.replaceState({ ...history.state, entry: String(crypto.getRandomValues(new Uint32Array(2))) }, "");
  return /** @type {string} */ (history.state.entry);
}

/** The visitor's photo in the running look, if it has one. */
export function presentPhoto() {
  const photo = running.player?.photo;
  return photo instanceof ImageBitmap ? photo : null;
}

/** Gives the running look a photo, if it takes one. A pause is kept. @param {ImageBitmap | null} [photo] */
export async function bringPhoto(photo) {
  if (!photo || byId("photo").hidden) return;
  const { player } = running;
  const { paused } = player;
  await player.usePhoto(photo);
  if (paused) player.pause();
}

export class Visits {
  /** @type {Map<string, Visit>} by entry, the oldest first */
  #left = new Map();
  #present = entryName();

  /** Notes what runs as the tab goes to another entry, and gives what was left there. @param {Source} source @param {string} entry */
  go(source, entry) {
    const photo = presentPhoto();
    this.#left.delete(this.#present);
    if (photo || source.frame || source.moment || source.pictures)
      this.#left.set(this.#present, { source, photo });
    this.#present = entry;
    const found = this.#left.get(entry);
    for (const old of [...this.#left.keys()].slice(0, -MOST_VISITS)) this.#left.delete(old);
    return found;
  }
}
