// Adding a layer rewrites the text and renames the loop's fields. This lets undo and redo cross that, and lose nothing.

/** @import { Settings } from "../settings.js" */
/**
 * What carries on into an edit: the moved settings of each of `settings`, of which the last counts most;
 * and the fields, whose names begin with the first of `prefixes` before it and with the second after.
 * @typedef {{ settings: Settings[], prefixes: [string, string] }} Carry
 */

export class Layering {
  /** @type {Map<string, { prefix: string, settings?: Settings }>} the texts around each added layer, as they were left */
  #marked = new Map();
  #prefix = ""; // of the first loop's names, in the running text

  /**
   * Notes the texts on either side of an added layer.
   * @param {string[]} before @param {string} after @param {string} [layer] that a lone loop becomes
   */
  mark(before, after, layer) {
    if (layer) this.#prefix = "";
    for (const text of before) this.#marked.set(text, { prefix: this.#prefix });
    this.#marked.set(after, { prefix: layer ? `${layer}.` : this.#prefix });
  }

  /**
   * Goes from the running text to another, by a job that takes what carries on.
   * @param {string} from @param {Settings | undefined} settings the running ones @param {string} to
   * @param {(carry?: Carry) => Promise<void>} job
   */
  async cross(from, settings, to, job) {
    const [left, reached] = [this.#marked.get(from), this.#marked.get(to)];
    if (left) left.settings = settings;
    if (!reached) return job();
    // A stack's finish and seed have the same names as its loop's, but are not the same settings.
    const present = reached.prefix === this.#prefix ? settings : undefined;
    await job({
      settings: [reached.settings, present].filter((each) => each !== undefined),
      prefixes: [this.#prefix, reached.prefix],
    });
    this.#prefix = reached.prefix;
  }
}
