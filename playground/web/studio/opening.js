// Opens dropped files: a preset, a saved frame or a page, and photos for it.

import { byId, say } from "../dom.js";
import { running, takePhoto } from "../shell.js";
import { MOST_BYTES, plainName } from "./links.js";
import { DAMAGED, SavedMoment } from "./moments.js";
import { newSheet } from "./pictures.js";

/** @import { Source, Work } from "./work.js" */
/** @typedef {{ file: File, text?: string, html?: string, frame?: Uint8Array }} Content */

const MOST_FILES = 16;
const MOST_FILE_BYTES = 200 << 20; // of all that are opened together
const LAYER_SIDE = 1024;
const LISTING = '<pre id="preset">';
const EARLY_LISTING = "<summary>The whole preset</summary><pre>"; // of release 1.0.0

/**
 * Opens the one look among some files, if there is one, and then gives it the pictures.
 * @param {File[]} files @param {Work} work @param {(source: Source) => Promise<void>} open
 */
export async function openFiles(files, work, open) {
  if (files.length > MOST_FILES)
    throw new RangeError(`The studio opens at most ${MOST_FILES} files at once.`);
  if (files.reduce((sum, { size }) => sum + size, 0) > MOST_FILE_BYTES)
    throw new RangeError(`The studio opens at most ${MOST_FILE_BYTES >> 20} MB at once.`);
  const contents = await Promise.all(files.map(readFile));
  const [look, another] = contents.filter(({ text, frame }) => text !== undefined || frame);
  if (another) throw new RangeError("Open one preset, saved frame or page at a time.");
  if (look) await openLook(look, work, open);
  if (look && work.hasMistake) return;
  await givePictures(
    files.filter((file) => file !== look?.file),
    work,
  );
}

/** @param {Content} content @param {Work} work @param {(source: Source) => Promise<void>} open */
async function openLook({ file, text = "", html, frame }, work, open) {
  const name = plainName(file.name.replace(/\.\w+$/, ""));
  if (frame) {
    const question = { wants: /** @type {const} */ ("frame"), name, text, moved: [], photo: null };
    const saved = await work.inTurn(() => work.compiler.ask(question, { frame }));
    await open({ name: plainName(saved.name), text: saved.text, frame });
    if (saved.notes.length) say(`${saved.notes.join(". ")}.`);
    return;
  }
  const moment = html ? await SavedMoment.read(html).catch(() => undefined) : undefined;
  const isEarly = moment && html?.includes(EARLY_LISTING);
  await open({ name, text: isEarly ? await migrated(name, text, moment.page, work) : text, moment });
  if (html && !moment) say(`${DAMAGED}.`);
  if (isEarly && moment.inputsAndMasks.length)
    say(
      `From a page of release 1.0.0 the studio cannot take ${moment.inputsAndMasks.join(" or ")}. The page itself still runs whole.`,
    );
}

/** The text of a page from release 1.0.0, with its settings written in. @param {string} name @param {string} text @param {Page} page @param {Work} work
 * @returns {Promise<string>} */
async function migrated(name, text, { grid, seed, speed, view, params }, work) {
  const page = { grid, seed, speed, view, params };
  return (await work.inTurn(() => work.ask({ wants: "migrated", page }, {}, { name, text }))).text;
}

/**
 * Gives each picture to the layer that names it. One other goes to the picture input, or else to a picture layer.
 * @param {File[]} files @param {Work} work
 */
async function givePictures(files, work) {
  await running.busy; // they are meant for the look that is on its way
  const layers = Object.entries(running.player?.sim.page.studio?.pictures ?? {});
  const given = new Map(
    layers.flatMap(([input, name]) =>
      files.filter((file) => file.name === name).map((file) => [input, file]),
    ),
  );
  const others = files.filter((file) => ![...given.values()].includes(file));
  const takesPhoto = !byId("photo").hidden;
  const spare = layers.find(([input]) => !given.has(input));
  const first = takesPhoto || spare ? others.shift() : undefined;
  if (first && spare && !takesPhoto) given.set(spare[0], first);
  for (const [input, file] of given) {
    const picture = await layerPicture(file);
    await work.inTurn(() => work.givePicture(input, picture));
  }
  if (first && takesPhoto) await takePhoto(first);
  await running.busy; // a photo may need a compile, which clears the message
  if (first && spare && !takesPhoto) say(`${first.name} stands in for ${spare[1] || "the layer's picture"}.`);
  if (!others.length) return;
  say(
    first || given.size
      ? `This look has no place for ${others.map(({ name }) => name).join(" or ")}.`
      : `${others[0].name} is only a picture, with no preset in it, and this look takes no photo.`,
  );
}

/** Whether a PNG has the chunk that makes it a saved frame. @param {Uint8Array} bytes */
function isSavedFrame(bytes) {
  const words = new DataView(bytes.buffer);
  const kindAt = (/** @type {number} */ at) => String.fromCharCode(...bytes.subarray(at, at + 4));
  if (kindAt(0) !== "\x89PNG") return false;
  for (let at = 8; at + 12 <= bytes.length; at += 12 + words.getUint32(at))
    if (kindAt(at + 4) === "tpST") return true;
  return false;
}

/** @param {string} name */
function unknownFile(name) {
  return new RangeError(`${name} is not a preset, a saved frame, a page or a photo.`);
}

/** @param {Uint8Array} bytes @param {string} name of their file */
function asText(bytes, name) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    if (!/\.(toml|txt|html?)$/i.test(name)) throw unknownFile(name);
    throw new RangeError(`${name} is not UTF-8 text; save it again as UTF-8.`);
  }
}

/** What a file holds: a preset's text with any page that listed it, a saved frame, or neither if it is a photo.
 * @param {File} file @returns {Promise<Content>} */
async function readFile(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isSavedFrame(bytes)) return { file, frame: bytes };
  if (file.type.startsWith("image/") || /\.(png|jpe?g|webp|gif)$/i.test(file.name)) return { file };
  let text = asText(bytes, file.name);
  const html = /^\s*<!doctype html/i.test(text.slice(0, 100)) ? text : undefined;
  if (html) {
    // Only the listing is parsed, and into a document that runs and loads nothing.
    const start = text.includes(EARLY_LISTING) ? text.lastIndexOf("<pre>") : text.indexOf(LISTING);
    if (start < 0) throw new RangeError(`${file.name} is not a page of Tensor Playground's.`);
    const listing = text.slice(start, text.indexOf("</pre>", start));
    text = new DOMParser().parseFromString(listing, "text/html").body.textContent;
  } else if (text.includes("\0")) throw unknownFile(file.name);
  if (text.length > MOST_BYTES)
    throw new RangeError(`A preset may be at most ${MOST_BYTES / 1024} KB, unlike ${file.name}.`);
  return { file, text, html };
}

/** A picture's pixels with their alpha, for a layer. It is shrunk, as every edit lays it out again. @param {File} file */
async function layerPicture(file) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) throw new RangeError(`${file.name} is not a picture that this browser can read.`);
  const scale = Math.min(1, LAYER_SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(scale * side));
  const sheet = newSheet(width, height);
  sheet.imageSmoothingQuality = "high";
  sheet.drawImage(picture, 0, 0, width, height);
  return sheet.getImageData(0, 0, width, height);
}
