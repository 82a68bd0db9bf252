// Finds the tokens of a preset: its TOML, and the maths inside the strings that hold it.

/** @typedef {{ from: number, to: number, kind: string }} Token */

const NUMBER = String.raw`(?<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?j?)`;
const TOML = new RegExp(
  [
    "(?<comment>#.*)",
    String.raw`^[ \t]{0,40}(?<table>\[[A-Za-z_][^\]\n]{0,200}\])`,
    String.raw`(?<key>[\p{L}_][\p{L}\p{N}_.-]{0,200})(?=[ \t]{0,40}=)`,
    String.raw`(?<string>"""(?:[^"\\]|\\[^]?|"(?!""))*(?:""")?|'{3}(?:[^']|'(?!''))*(?:'{3})?|"(?:[^"\\\n]|\\.?)*"?|'[^'\n]*'?)`,
    String.raw`(?<keyword>(?:true|false)\b)|[\p{L}_][\p{L}\p{N}_]*`,
    NUMBER,
  ].join("|"),
  "gmu",
);
const MATHS = new RegExp(
  [
    "(?<comment>#.*)",
    String.raw`(?<string>"[^"\n]*"|'[^'\n]*')`,
    String.raw`(?<keyword>(?:def|return|for|in|if|elif|else|lambda|and|or|not|True|False|None)\b)`,
    String.raw`(?<name>[\p{L}_][\p{L}\p{N}_]*)`,
    NUMBER,
  ].join("|"),
  "gu",
);
const MATHS_KEYS = /^(step|start|show|bind|default|when)$/;
const MOST_DEPTH = 4; // of presets in [files]

/** @param {RegExpExecArray} match */
function kindOf(match) {
  return Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined) ?? ["", ""];
}

/**
 * The tokens of a text in order, and the stretches of it that are maths.
 * @param {string} text @returns {{ tokens: Token[], maths: Token[] }}
 */
export function scan(
  text,
  offset = 0,
  depth = 0,
  found = { tokens: /** @type {Token[]} */ ([]), maths: /** @type {Token[]} */ ([]) },
) {
  let [table, key, isFirstKey] = ["", "", false];
  for (const match of text.matchAll(TOML)) {
    const [kind, word] = kindOf(match);
    const to = offset + match.index + match[0].length;
    const from = to - word.length;
    if (kind === "table") table = word.slice(1, -1).trim();
    if (kind === "key") {
      isFirstKey = /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, match.index - 40), match.index));
      key = table ? `${table}.${word}` : word;
    }
    const path = key.split(".");
    const last = path[path.length - 1];
    const isEntry = isFirstKey && path.length === 2 && /^(fields|views|measures)$/.test(path[0]);
    const isMaths = MATHS_KEYS.test(last) || isEntry || /^(measures|domain)$/.test(path[0]);
    const isPreset = path[0] === "files" && depth < MOST_DEPTH;
    if (kind !== "string" || !(isMaths || isPreset)) {
      if (kind) found.tokens.push({ from, to, kind });
      continue;
    }
    const quote = word.startsWith(word[0].repeat(3)) ? word.slice(0, 3) : word[0];
    const isClosed = word.length >= 2 * quote.length && word.endsWith(quote);
    const [start, end] = [from + quote.length, to - (isClosed ? quote.length : 0)];
    const inside = text.slice(start - offset, end - offset);
    found.tokens.push({ from, to: start, kind: "quote" });
    if (isPreset) scan(inside, start, depth + 1, found);
    else {
      found.maths.push({ from: start, to: end, kind: "maths" });
      for (const part of inside.matchAll(MATHS)) {
        const at = start + part.index;
        found.tokens.push({ from: at, to: at + part[0].length, kind: kindOf(part)[0] });
      }
    }
    if (isClosed) found.tokens.push({ from: end, to, kind: "quote" });
  }
  return found;
}

/** The function whose brackets are open at the end of some maths, and which argument has been reached. @param {string} code */
export function openCall(code) {
  /** @type {{ name: string, argument: number, keyword: string }[]} */
  const open = [];
  for (const [mark, name, keyword] of code.matchAll(
    /#.*|"[^"\n]*"|'[^'\n]*'|(\w*)\(|(\w+)=(?!=)|\w+|[[\]),]/g,
  )) {
    const inner = open.at(-1);
    if (name !== undefined || mark === "[") open.push({ name: name ?? "", argument: 0, keyword: "" });
    else if (mark === ")" || mark === "]") open.pop();
    else if (inner && keyword) inner.keyword = keyword;
    else if (inner && mark === ",") Object.assign(inner, { argument: inner.argument + 1, keyword: "" });
  }
  return open.findLast(({ name }) => name);
}

/** A number's text, moved by so many of its last place. @param {string} text @param {number} places */
export function nudged(text, places) {
  const [, digits, suffix] = /^(-?[\d_.]+)(.*)$/.exec(text) ?? ["", "0", ""];
  const decimals = Math.min(digits.split(".")[1]?.length ?? 0, 20);
  const moved = Number(digits.replaceAll("_", "")) + places * 10 ** -decimals;
  return moved.toFixed(decimals).replace(/^-(?=[0.]*$)/, "") + suffix;
}
