// Unpacks what playground/web/document.py packed: the page's description, and then its arrays.

export const FORMAT = 1;

/** @param {number} index */
async function inflated(index) {
  const text = atob(document.querySelectorAll("script.packed")[index].textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** @returns {Promise<Page>} */
export async function readPage() {
  const page = await (await inflated(0)).json();
  if (page.format !== FORMAT) throw new Error(`its data is of format ${page.format}, not ${FORMAT}`);
  return { ...page, readArray };
}

/** @param {number} index */
async function readArray(index) {
  return unpackWords(new Uint8Array(await (await inflated(index + 1)).arrayBuffer()));
}

/** The first byte says how often differences were taken. They follow as four planes of bytes. @param {Uint8Array} bytes */
export function unpackWords(bytes) {
  const words = new Int32Array((bytes.length - 1) / 4);
  for (let at = 0; at < words.length; at++) {
    let folded = 0;
    for (let plane = 0; plane < 4; plane++) folded |= bytes[1 + plane * words.length + at] << (8 * plane);
    words[at] = (folded >>> 1) ^ -(folded & 1);
  }
  for (let order = 0; order < bytes[0]; order++) {
    for (let at = 1; at < words.length; at++) words[at] += words[at - 1];
  }
  return words;
}

/** Complex numbers, from whole steps round the circle, which has four for each. @param {Int32Array} turns */
export function asRoots(turns) {
  const step = (2 * Math.PI) / (4 * turns.length);
  return new Float32Array(2 * turns.length).map((_, at) =>
    (at % 2 ? Math.sin : Math.cos)(step * turns[at >> 1]),
  );
}
