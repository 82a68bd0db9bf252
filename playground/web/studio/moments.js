// Takes the fields and the step from an exported page. It may be a stranger's, and is never run.

import { FORMAT, unpackWords } from "../data.js";
import { form } from "../simulation.js";
import { fromBase64, inflateAtMost } from "./bytes.js";

const MOST_DESCRIPTION = 64 << 20; // bytes
const MOST_ARCHIVE = 200 << 20;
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
    if (page.archive === undefined) return new SavedMoment(page, packed);
    const words = unpackWords(await inflateAtMost(fromBase64(packed[page.archive]), MOST_ARCHIVE));
    return new SavedMoment(page, packed, new Uint8Array(words.buffer));
  }

  /** @param {Page} page @param {string[]} packed its arrays @param {Uint8Array} [archive] with its inputs and masks */
  constructor(page, packed, archive) {
    this.page = page;
    this.archive = archive;
    this.packed = packed;
    this.hasPhoto = page.photo ?? Object.hasOwn(page.arrays, page.camera[0]); // release 1.0.0 does not say
    this.forms = Object.values(page.variants).flatMap(({ fields }) => fields.map(form));
  }

  /** The inputs and masks that the page holds as laid out for the card. Release 1.0.0 kept no other copy. */
  get inputsAndMasks() {
    const names = Object.keys(this.page.arrays);
    const found = names.filter((name) => /^(input|mask of) /.test(name) && !this.page.camera.includes(name));
    return [...new Set(found.map((name) => `the ${name.split("[")[0]}`))];
  }

  /**
   * A compiled look that starts from here, with the page's photo, and with those of its fields and starting
   * pictures that the page has in the same form. If the page is damaged, it starts afresh, with a note.
   * @param {Page} look @returns {Promise<Page>}
   */
  async start(look) {
    const { page } = this;
    if (String([page.grid, page.seed]) !== String([look.grid, look.seed])) return look;
    const arrays = { ...look.arrays };
    /** @type {Int32Array<ArrayBuffer>[]} numbered from -1 down, to keep clear of the look's own */
    const held = [];
    /** @type {NonNullable<Page["starts"]>} */
    const starts = new Map();
    const cells = look.grid[0] * look.grid[1];
    /** The page's arrays of these names, or none if it lacks one. @param {string[]} names */
    const read = (names, words = cells) =>
      Promise.all(
        names.every((name) => Object.hasOwn(page.arrays, name))
          ? names.map((name) => this.#array(name, words))
          : [],
      );
    /** @param {string[]} names */
    const hold = async (names, words = cells) => {
      for (const [index, array] of (await read(names, words)).entries())
        arrays[names[index]] = -held.push(array);
    };
    let photo = false;
    try {
      if (this.hasPhoto) await hold(look.camera);
      photo = held.length > 0;
      for (const field of Object.values(look.variants)[0].fields) {
        if (!this.forms.includes(form(field))) continue;
        const words = (field.complex ? 2 : 1) * cells;
        const start = await read(
          field.channels.map((name) => `start of ${name}`),
          words,
        );
        if (start.length) starts.set(field.name, start);
        await hold(field.channels, words);
      }
    } catch {
      look.studio?.notes.push(DAMAGED);
      return look;
    }
    if (photo || starts.size) look.studio?.given.push("your pictures");
    const readArray = async (/** @type {number} */ index) =>
      index < 0 ? held[-index - 1] : look.readArray(index);
    return held.length || starts.size ? { ...look, step: page.step, photo, starts, arrays, readArray } : look;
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
