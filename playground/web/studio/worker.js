// Runs our Python compiler under Pyodide, from files that the studio holds. Nothing is fetched.

import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";

const HOME = "/studio";
const INDEX = "studio://pyodide/";
const FONT = "playground/ui/fonts/strong.ttf";
const scope = /** @type {any} */ (self);

/** Splits what `pack` in site_studio.py joined: a line of JSON with each file's size, and their bytes. @param {Blob} packed */
async function unpack(packed) {
  const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = bytes.indexOf(10) + 1;
  /** @type {Map<string, Uint8Array<ArrayBuffer>>} */
  const files = new Map();
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)))) {
    files.set(name, bytes.subarray(at, at + size));
    at += size;
  }
  return files;
}

/** Draws a layer's text as large as fits, for media/lettering.py. @param {string} text @param {number} most @param {number} tallest */
function drawText(text, most, tallest) {
  const sheet = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  const lines = text.split("\n");
  const measured = (/** @type {number} */ size) => {
    Object.assign(sheet, { font: `${size}px strong`, textAlign: "center", fillStyle: "white" });
    const pitch = sheet.measureText("A").fontBoundingBoxAscent + size / 4;
    const boxes = lines.map((line) => sheet.measureText(line));
    const left = Math.max(...boxes.map((box) => box.actualBoundingBoxLeft));
    const top = Math.max(...boxes.map((box, line) => box.actualBoundingBoxAscent - line * pitch));
    const width = left + Math.max(...boxes.map((box) => box.actualBoundingBoxRight));
    const height = top + Math.max(...boxes.map((box, line) => box.actualBoundingBoxDescent + line * pitch));
    return { pitch, left, top, width: Math.max(1, Math.ceil(width)), height: Math.max(1, Math.ceil(height)) };
  };
  const trial = measured(256);
  const size = Math.max(1, 0.97 * 256 * Math.min(most / trial.width, tallest / trial.height, 4));
  const { pitch, left, top, ...drawn } = measured(size);
  const [width, height] = [Math.min(drawn.width, most), Math.min(drawn.height, tallest)];
  Object.assign(sheet.canvas, { width, height });
  measured(size); // as a new size forgets the font
  for (const [line, words] of lines.entries()) sheet.fillText(words, left, top + line * pitch);
  return {
    width,
    levels: new Uint8Array(sheet.getImageData(0, 0, width, height).data.filter((_, at) => at % 4 === 3)),
  };
}

/** Starts Python, and gives its function that answers. @param {Blob} packed */
async function start(packed) {
  const files = await unpack(packed);
  scope.fetch = async (/** @type {URL} */ address) =>
    new Response(files.get(String(address)), { headers: { "content-type": "application/wasm" } });
  const python = await loadPyodide({
    indexURL: INDEX,
    createPyodideModule,
    lockFileContents: new TextDecoder().decode(files.get(`${INDEX}pyodide-lock.json`)),
    jsglobals: {}, // Python reaches nothing of the browser's
    env: { PYTHONPATH: HOME, PLAYGROUND_DATA: "/data" },
  });
  for (const [name, content] of files) {
    if (name.startsWith(INDEX)) continue;
    python.FS.mkdirTree(`${HOME}/${name}`.replace(/[^/]*$/, ""));
    python.FS.writeFile(`${HOME}/${name}`, content, { canOwn: true });
  }
  scope.fonts.add(await new FontFace("strong", /** @type {BufferSource} */ (files.get(FONT))).load());
  python.registerJsModule("studio", { drawText });
  python.pyimport("importlib").invalidate_caches();
  const { answer } = python.pyimport("playground.export.page_studio");
  /** @param {string} question @param {Record<string, Uint8Array>} given */
  return (question, given) => {
    const views = python.toPy(given);
    const held = answer(question, views);
    const found = held.toJs();
    for (const each of [held, views]) each.destroy();
    return found;
  };
}

/** @type {ReturnType<typeof start>} */
let started;

// The first message is the files. Each later one is a question.
scope.onmessage = async (/** @type {MessageEvent} */ { data }) => {
  try {
    started ??= start(data);
    const answer = await started;
    if (data instanceof Blob) return scope.postMessage({});
    const [json, arrays] = answer(data.question, data.given);
    scope.postMessage({ json, arrays });
  } catch (error) {
    const said = String(/** @type {Error} */ (error).message ?? error)
      .trim()
      .split("\n")
      .at(-1);
    // A browser's stack may run out before Python's own limit is reached.
    const isDeep = /call stack|too much recursion/.test(String(said));
    scope.postMessage({
      fault: isDeep ? "this is nested too deeply; name its parts in steps of their own" : said,
    });
  }
};
