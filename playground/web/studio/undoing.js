// What undo and redo bring back besides a text: its settings as they were left, and the names of its fields.
// An edit may drop a moved setting, and adding a layer renames the loop's fields.

/** @import { Settings } from "../settings.js" */
/**
 * What carries on into an edit: the moved settings of each of `settings`, of which the last counts most;
 * and the fields, whose names begin with the first of `prefixes` before it and with the second after.
 * @typedef {{ settings: Settings[], prefixes: [string, string] }} Carry
 */

export class Undoing {
  /** @type {Map<string, { prefix: string, settings?: Settings, isBesideLayer?: boolean }>} each text, as it was left */
  #texts = new Map();
  /** @type {Map<string, [name: string, draft: Draft | null]>} whose each text was, before another replaced all of it */
  replaced = new Map();
  #prefix = ""; // of the first loop's names, in the running text

  /**
   * Notes the texts on either side of an added layer.
   * @param {string[]} before @param {string} after @param {string} [layer] that a lone loop becomes
   */
  markLayer(before, after, layer) {
    if (layer) this.#prefix = "";
    for (const text of before) this.#texts.set(text, { prefix: this.#prefix, isBesideLayer: true });
    this.#texts.set(after, { prefix: layer ? `${layer}.` : this.#prefix, isBesideLayer: true });
  }

  /**
   * Goes from the running text to another, by a job that takes what carries on.
   * @param {string} from @param {Settings | undefined} settings the running ones @param {string} to
   * @param {boolean} isUndone whether undo or redo has led there @param {(carry?: Carry) => Promise<void>} job
   */
  async cross(from, settings, to, isUndone, job) {
    this.#texts.set(from, { prefix: this.#prefix, ...this.#texts.get(from), settings });
    const reached = this.#texts.get(to);
    if (!reached || !(isUndone || reached.isBesideLayer)) return job();
    // A stack's finish and seed have the same names as its loop's, but are not the same settings.
    const present = reached.prefix === this.#prefix ? settings : undefined;
    await job({
      settings: [reached.settings, present].filter((each) => each !== undefined),
      prefixes: [this.#prefix, reached.prefix],
    });
    this.#prefix = reached.prefix;
  }
}
