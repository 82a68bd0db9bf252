// A link's fragment: a preset's text, compressed, or the name of one in the library; and its settings.

import { asSent } from "../settings.js";
import { fromBase64, inflateAtMost, TooLarge } from "./bytes.js";

export const MOST_BYTES = 256 * 1024; // of a preset, as in core/language/outline.py
const [TEXT, NAME, PRESET] = ["page.text", "page.name", "page.preset"];
// What mail adds where it wraps or quotes a line. Our own links write a space as "+".
const WRAPPING = /%0[AD]|(%3E){0,9}%20/gi;
const DAMAGED = "This link is damaged, or was cut short. Copy all of it into the address bar.";

/** A name that can be a file's. @param {string} name */
export function plainName(name) {
  return (
    name
      .replace(/[^\p{L}\p{N}_-]+/gu, "-")
      .replace(/^-+/, "")
      .slice(0, 40)
      .toWellFormed() || "untitled"
  );
}

/** A preset's title, if it has one. @param {string} text */
export function titleOf(text) {
  return /^title *= *"(.{1,80}?)"/m.exec(text)?.[1];
}

/** A text, compressed and in letters that a link can hold. @param {string} text */
export async function packed(text) {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const letters = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return letters.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * Writes a fragment. The text is last, as its checksum shows when a link has been cut, which a number does not.
 * @param {string} name @param {string} letters a `packed` text @param {string} [settings]
 */
export function writeLink(name, letters, settings) {
  return [new URLSearchParams({ [NAME]: name }), settings, `${TEXT}=${letters}`].filter(Boolean).join("&");
}

/** @param {string} letters */
async function unpacked(letters) {
  const tooLarge = new RangeError(
    `This link holds over ${MOST_BYTES / 1024} KB, which is more than a preset may have.`,
  );
  if (letters.length > 2 * MOST_BYTES) throw tooLarge;
  try {
    const bytes = fromBase64(letters.replaceAll("-", "+").replaceAll("_", "/"));
    return new TextDecoder("utf-8", { fatal: true }).decode(await inflateAtMost(bytes, MOST_BYTES));
  } catch (error) {
    throw error instanceof TooLarge ? tooLarge : new RangeError(DAMAGED);
  }
}

/**
 * Reads a fragment. It has no text if it holds only settings.
 * @param {string} hash @param {Entry[]} library
 * @returns {Promise<{ name: string, text: string | null, fragment: string }>}
 */
export async function readLink(hash, library) {
  const unwrapped = asSent(hash.replace(WRAPPING, ""));
  const entries = new URLSearchParams(unwrapped.includes(`${TEXT}=`) ? unwrapped : asSent(hash));
  const [letters, name, preset] = [TEXT, NAME, PRESET].map((key) => entries.get(key));
  for (const key of [TEXT, NAME, PRESET]) entries.delete(key);
  const fragment = String(entries);
  if (letters !== null) return { name: plainName(name ?? ""), text: await unpacked(letters), fragment };
  if (preset === null) {
    if ([TEXT, NAME, PRESET].some((key) => hash.includes(key))) throw new RangeError(DAMAGED);
    return { name: "", text: null, fragment };
  }
  const entry = library.find((each) => each.name === preset);
  if (!entry) throw new RangeError(`This studio has no preset named “${preset.slice(0, 40)}”.`);
  return { name: entry.name, text: entry.text, fragment };
}
