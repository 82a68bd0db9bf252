// Every setting's value: checked on the way in, and kept in the URL's fragment so that a link shares it.

import { clamp } from "./dom.js";

const BETWEEN_WRITES = 350; // ms: Safari refuses more than 100 changes of address in 30 s
const SWITCH_WORDS = ["off", "on", "false", "true", "no", "yes"];
const DECIMAL = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i; // `Number` alone also takes "" and "0x10"
const MOST_FAULTS = 3; // in one message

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
  #timer = 0;
  #unwritten = false;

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
    this.#write();
  }

  /** @param {string} name @param {unknown} given */
  #change(name, given) {
    const param = this.params.get(name);
    if (!param) throw new Error(`there is no parameter named “${String(name).slice(0, 40)}”`);
    this.values.set(name, checked(param, given));
    for (const listener of this.listeners) listener(name);
  }

  /** Takes what it can from the fragment, and says what it could not. */
  readFragment() {
    const entries = new URLSearchParams(location.hash.slice(1));
    const faults = [];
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

  #write() {
    this.#unwritten = this.#timer !== 0;
    if (this.#unwritten || location.protocol === "about:") return; // a notebook's frame has no address
    const entries = new URLSearchParams();
    for (const [name, param] of this.params) {
      const value = this.values.get(name);
      const word = Array.isArray(value) ? exactHex(value)?.slice(1) : param.options[Number(value)];
      if (this.isMoved(name)) entries.set(name, word ?? String(value));
    }
    history.replaceState(
      null,
      "",
      `#${[this.waiting && "paused", String(entries)].filter(Boolean).join("&")}`,
    );
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.#unwritten) this.#write();
    }, BETWEEN_WRITES);
  }
}
