// Every setting's value: checked on the way in, and written as the fragment of a link.

import { clamp } from "./dom.js";

const PRESSED = "page.pointer";
const SWITCH_WORDS = ["off", "on", "false", "true", "no", "yes"];
const DECIMAL = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i; // `Number` alone also takes "" and "0x10"
const MOST_FAULTS = 3; // in one message

/**
 * A link's fragment as it was sent. Mail and chat may escape it, or add the end of a sentence.
 * @param {string} hash
 */
export function asSent(hash) {
  const fragment = hash.slice(1).replaceAll("&amp;", "&");
  const plain = fragment.includes("=") ? fragment : fragment.replace(/%(3D|2[56B])/gi, decodeURIComponent);
  return plain.includes("(") ? plain : plain.replace(/([.,;:!?)\]']|%3E){1,4}$/, "");
}

/** @param {number[]} colour */
export function hex(colour) {
  const pairs = colour.map((part) => (256 + Math.round(255 * clamp(part, 0, 1))).toString(16).slice(1));
  return `#${pairs.join("")}`;
}

/** As `hex`, but null where that would round it. @param {number[]} colour */
export function exactHex(colour) {
  return colour.every((part) => Math.round(255 * clamp(part, 0, 1)) / 255 === part) ? hex(colour) : null;
}

/** Reads a finite float32, or gives NaN. @param {unknown} given */
function asNumber(given) {
  const number = typeof given === "boolean" || DECIMAL.test(String(given)) ? Number(given) : Number.NaN;
  return Number.isFinite(Math.fround(number)) ? number : Number.NaN;
}

/** @param {Param} param @param {string} wanted @param {unknown} given */
function refusal(param, wanted, given) {
  return new Error(`${param.name} must be ${wanted}, not “${String(given).trim().slice(0, 40)}”`);
}

/** Reads a value, an option's name, or either as text. @param {Param} param @param {unknown} given @returns {Setting} */
function parsed(param, given) {
  const word = String(given).trim().toLowerCase();
  const number = asNumber(given);
  if (param.kind === "colour") {
    const pairs = /^#?([\da-f]{2})([\da-f]{2})([\da-f]{2})$/.exec(word)?.slice(1);
    const parts = pairs?.map((pair) => Number.parseInt(pair, 16) / 255) ?? word.split(",").map(asNumber);
    if (parts.length !== 3 || parts.some(Number.isNaN))
      throw refusal(param, "a colour, such as #ff8800", given);
    return parts;
  }
  if (param.kind === "switch") {
    if (SWITCH_WORDS.includes(word)) return SWITCH_WORDS.indexOf(word) % 2;
    if (number !== 0 && number !== 1) throw refusal(param, "on or off", given);
  }
  if (param.kind === "choice") {
    const exact = param.options.indexOf(String(given));
    const named = exact < 0 ? param.options.findIndex((each) => each.trim().toLowerCase() === word) : exact;
    const index = named < 0 || typeof given === "number" ? number : named;
    if (!(index in param.options)) throw refusal(param, `one of ${param.options.join(", ")}`, given);
    return index;
  }
  if (Number.isNaN(number)) throw refusal(param, "a finite number", given);
  return number;
}

/** As `parsed`, if the setting may have that value on this page. @param {Param} param @param {unknown} given */
function checked(param, given) {
  const [value, { limit, fixed, follows }] = [parsed(param, given), param];
  if (limit && ![value].flat().every(limit.allows)) throw refusal(param, limit.words, given);
  if (fixed && String(value) !== String(param.value))
    throw new Error(
      `${param.name} cannot be set: it ${follows ? `follows ${follows}` : "is fixed on this page"}`,
    );
  return value;
}

export class Settings {
  /** @type {((name: string) => void)[]} */
  listeners = [];
  waiting = false; // whether the address says "paused", and the page has yet to play
  /** @type {number[] | null} where the pointer was last pressed, in a lesson that reads it */
  pressed = null;
  onSet = () => {}; // called when the link has changed

  /** @param {Param[]} params */
  constructor(params) {
    this.params = new Map(params.map((param) => [param.name, param]));
    this.values = new Map(params.map((param) => [param.name, param.value]));
  }

  /** @param {string} name */
  number(name) {
    return Number(this.values.get(name));
  }

  /** Whether a setting differs from its value as saved. @param {string} name */
  isMoved(name) {
    return String(this.values.get(name)) !== String(this.params.get(name)?.value);
  }

  /** @param {string} name @param {unknown} given */
  set(name, given) {
    this.#change(name, given);
    this.onSet();
  }

  /** @param {number[]} point */
  press(...point) {
    this.pressed = point.map((each) => Number(each.toFixed(4)));
    this.onSet();
  }

  /** Puts every setting back, but for the views that are shown. */
  putBack() {
    for (const { name, value } of this.params.values())
      if (!/^page\.(view|overview)$/.test(name)) this.set(name, value);
  }

  /** @param {string} name @param {unknown} given */
  #change(name, given) {
    const param = this.params.get(name);
    if (!param) throw new Error(`there is no parameter named “${String(name).slice(0, 40)}”`);
    this.values.set(name, checked(param, given));
    for (const listener of this.listeners) listener(name);
  }

  /** Takes what it can from a link's fragment, and says what it could not. @param {string} fragment */
  readFragment(fragment) {
    const entries = new URLSearchParams(fragment);
    const faults = [];
    const point = entries.get(PRESSED)?.split(",").map(asNumber);
    this.pressed = point?.length === 2 && point.every(Number.isFinite) ? point : null;
    if (point && !this.pressed) faults.push(`${PRESSED} must be two numbers`);
    entries.delete(PRESSED);
    this.waiting = entries.getAll("paused").includes("");
    entries.delete("paused", "");
    const usual = [...this.params.values()].map(({ name, value }) => [name, value]);
    for (const [name, given] of [...usual, ...entries]) {
      try {
        this.#change(String(name), given);
      } catch (error) {
        faults.push(/** @type {Error} */ (error).message);
      }
    }
    if (faults.length > MOST_FAULTS) faults.splice(MOST_FAULTS, faults.length, "and more");
    return faults.length ? `Part of this link was left out: ${faults.join("; ")}.` : "";
  }

  /** The settings that have moved, each as a link writes it. */
  moved() {
    return [...this.params.values()]
      .filter(({ name }) => this.isMoved(name))
      .map(({ name, options }) => {
        const value = this.values.get(name);
        const word = Array.isArray(value) ? exactHex(value)?.slice(1) : options[Number(value)];
        return [name, word ?? String(value)];
      });
  }

  /** What follows the # in a link to these settings. */
  fragment() {
    const entries = new URLSearchParams(this.moved());
    if (this.pressed) entries.set(PRESSED, String(this.pressed));
    const pairs = String(entries).replace(/(\.|%3E)$/, "$1&"); // or `asSent` would take an option's end off
    return [this.waiting && "paused", pairs].filter(Boolean).join("&");
  }
}
