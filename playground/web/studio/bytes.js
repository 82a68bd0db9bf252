// Unpacks base 64 and deflated bytes: the studio's own, and those of links and pages, which may be huge.

import { byId } from "../dom.js";

const PIECE = 1024; // bytes unpacked at a time, each of which gives at most a thousand

export class TooLarge extends RangeError {}

/** @param {string} id of an element that holds base 64 */
export function heldBytes(id) {
  return fromBase64(byId(id).textContent);
}

/** @param {string} text @returns {Uint8Array<ArrayBuffer>} */
export function fromBase64(text) {
  const quick = /** @type {any} */ (Uint8Array).fromBase64;
  if (quick) return quick(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {BlobPart} bytes */
export function inflate(bytes) {
  return new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
}

/** Inflates a stranger's bytes, and gives up at once on more than `most`. @param {Uint8Array} bytes @param {number} most */
export async function inflateAtMost(bytes, most) {
  let [at, size] = [0, 0];
  const pieces = new ReadableStream({
    pull(controller) {
      if (at >= bytes.length) controller.close();
      else controller.enqueue(bytes.slice(at, at + PIECE));
      at += PIECE;
    },
  });
  const parts = [];
  const reader = pieces.pipeThrough(new DecompressionStream("deflate")).getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    size += part.value.length;
    if (size > most) throw new TooLarge("it unpacks to too many bytes");
    parts.push(part.value);
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}
