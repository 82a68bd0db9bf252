// Takes the fields and the step from an exported page. It may be a stranger's, and is never run.

import { FORMAT, unpackWords } from "../data.js";
import { form } from "../simulation.js";
import { fromBase64, inflateAtMost } from "./bytes.js";

const MOST_DESCRIPTION = 64 << 20; // bytes
export const DAMAGED = "The page's fields could not be read, so they start afresh";
const PACKED = /<script class="packed" type="application\/octet-stream">([^<]*)</g;

/** What a page holds of a look's fields. It is unpacked once, and then kept through edits. */
export class SavedMoment {
  /** @type {Map<string, Int32Array<ArrayBuffer>>} */
  #arrays = new Map();

  /** @param {string} html */
  static async read(html) {
    const [description, ...packed] = Array.from(html.matchAll(PACKED), (match) => match[1]);
    const page = await new Response(await inflateAtMost(fromBase64(description), MOST_DESCRIPTION)).json();
    if (page.format !== FORMAT || !Number.isSafeInteger(page.step) || page.step < 0)
      throw new RangeError("its data is of another format");
    return new SavedMoment(page, packed);
  }

  /** @param {Page} page @param {string[]} packed its arrays */
  constructor(page, packed) {
    this.page = page;
    this.packed = packed;
    this.forms = Object.values(page.variants).flatMap(({ fields }) => fields.map(form));
  }

  /**
   * A compiled look that starts from here, with those of its fields that the page has in the same form.
   * If the page is damaged, it starts afresh, with a note.
   * @param {Page} look @returns {Promise<Page>}
   */
  async start(look) {
    const { page } = this;
    if (String([page.grid, page.seed]) !== String([look.grid, look.seed])) return look;
    const arrays = { ...look.arrays };
    /** @type {Int32Array<ArrayBuffer>[]} numbered from -1 down, to keep clear of the look's own */
    const held = [];
    try {
      for (const field of Object.values(look.variants)[0].fields) {
        const { channels, complex } = field;
        if (!this.forms.includes(form(field)) || !channels.every((name) => Object.hasOwn(page.arrays, name)))
          continue;
        const words = (complex ? 2 : 1) * look.grid[0] * look.grid[1];
        for (const name of channels) arrays[name] = -held.push(await this.#array(name, words));
      }
    } catch {
      look.studio?.notes.push(DAMAGED);
      return look;
    }
    const readArray = async (/** @type {number} */ index) =>
      index < 0 ? held[-index - 1] : look.readArray(index);
    return held.length ? { ...look, step: page.step, arrays, readArray } : look;
  }

  /** @param {string} name @param {number} words */
  async #array(name, words) {
    const array =
      this.#arrays.get(name) ??
      unpackWords(await inflateAtMost(fromBase64(this.packed[this.page.arrays[name]]), 1 + 4 * words));
    if (array.length !== words) throw new RangeError(`${name} is cut short`);
    this.#arrays.set(name, array);
    return array;
  }
}
