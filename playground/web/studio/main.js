// Starts the studio: its first look at once, the compiler behind that, and then any link or draft.

import { readPage } from "../data.js";
import { byId, copy, download, say, tell } from "../dom.js";
import { openDevice } from "../gpu.js";
import { showStill } from "../player.js";
import {
  addButtons,
  addScripting,
  filePicker,
  linkTo,
  running,
  takeDrops,
  takePhoto,
  watchDevice,
  whatIsLacked,
  writeAddress,
} from "../shell.js";
import { heldBytes, inflate } from "./bytes.js";
import { allDrafts, readDraft } from "./drafts.js";
import { clip, layerPicture, pictureWithLegend, readFile, still } from "./files.js";
import { addLibrary, listDrafts, thumbnail } from "./library.js";
import { plainName, readLink } from "./links.js";
import { Stage } from "./looks.js";
import { DAMAGED, SavedMoment } from "./moments.js";
import { Work } from "./work.js";

/** @import { Source } from "./work.js" */
/** @typedef {{ source: Source | null, fragment: string, draft?: Draft }} Wanted */

/** @type {Work} */
let work;
/** @type {Contents} */
let contents;

/** @param {Draft} draft @returns {Wanted} */
function wantedDraft(draft) {
  return { source: { name: draft.name, text: draft.good }, fragment: draft.fragment, draft };
}

/** What the address asks for. After a reload, that is this tab's draft. @param {string} address @returns {Promise<Wanted>} */
async function wantedByAddress(address) {
  const draft = history.state?.draft && readDraft(history.state.draft);
  if (draft) return wantedDraft(draft);
  const { name, text, fragment } = await readLink(new URL(address).hash, contents.library);
  return { source: text === null ? null : { name, text }, fragment };
}

/** Shows a text's picture from the library until it runs, or in its place. Another text has none. @param {string} text */
function showStillOf(text) {
  const known = contents.library.find((entry) => entry.text === text);
  byId("still").hidden = !known;
  if (known) byId("still").setAttribute("src", thumbnail(known.name));
}

/** Opens a text afresh, in its turn. @param {Wanted | Promise<Wanted>} wanted */
function open(wanted) {
  const read = Promise.allSettled([wanted]); // as it may fail before its turn
  return work.inTurn(async () => {
    await read;
    const { source, fragment, draft } = await wanted;
    if (!source) return say(running.player?.settings.readFragment(fragment) ?? "");
    showTab("maths");
    work.present(source, draft);
    showStillOf(source.text);
    await work.open(source, fragment);
  });
}

async function start() {
  contents = await new Response(inflate(heldBytes("contents"))).json();
  work = new Work(contents);
  const first = /** @type {Entry} */ (contents.library.find(({ name }) => name === contents.first));
  let leftOut = "";
  /** @type {Wanted} */
  let wanted = await wantedByAddress(location.href).catch((error) => {
    leftOut = error.message;
    return { source: null, fragment: "" };
  });
  const [latest] = allDrafts();
  if (!wanted.source && !leftOut && latest)
    wanted = { ...wantedDraft(latest), fragment: `${latest.fragment}&${wanted.fragment}` };
  const { source, fragment, draft } = wanted;
  const known = source ? contents.library.find(({ text }) => text === source.text) : first;
  showStillOf((known ?? first).text);
  work.present(source ?? first, draft);
  addPanel();
  const device = await openDevice().catch((error) => /** @type {Error} */ (error));
  if (device instanceof Error) {
    showStillOf((source ?? first).text);
    showStill(device);
  } else {
    work.stage = new Stage(device);
    watchDevice(device);
    addButtons();
  }
  await work.inTurn(async () => {
    const isFirst = known === first && !draft;
    const stillness = new URLSearchParams(fragment).has("paused", "") ? "paused" : "";
    const showFirst = async () => work.showFirst(first, await readPage(), isFirst ? fragment : stillness);
    // A look from the gallery waits behind its own picture, which is less of a surprise than another look.
    if (isFirst || !known) await showFirst();
    byId("starting").hidden = isFirst;
    work.compiler.start().catch(say);
    if (leftOut) say(leftOut);
    else if (!known && work.stage) say(`Opening ${draft ? "your draft" : "the link"}…`);
    if (!source || isFirst) return;
    const meanwhile = running.player;
    await work.open(source, fragment, showFirst);
    if (meanwhile?.paused && !meanwhile.faulted) running.player?.pause();
  });
  window.onhashchange = ({ newURL }) => {
    writeAddress(null);
    open(wantedByAddress(newURL)).catch(say);
  };
  if (device instanceof Error) throw device;
}

/** @param {string} chosen */
function showTab(chosen) {
  for (const name of ["maths", "settings", "library"]) {
    byId(`${name}-tab`).ariaPressed = String(name === chosen);
    byId(`${name}-page`).hidden = name !== chosen;
  }
  if (chosen === "library") listDrafts(contents.library, (draft) => open(wantedDraft(draft)));
}

/** @param {File} file */
async function openFile(file) {
  const { text, frame, html } = await readFile(file);
  const name = plainName(file.name.replace(/\.\w+$/, ""));
  if (text !== undefined) {
    const moment = html ? await SavedMoment.read(html).catch(() => undefined) : undefined;
    await open({ source: { name, text, moment }, fragment: "" });
    if (html && !moment) say(`${DAMAGED}.`);
    return;
  }
  if (!frame) return openPicture(file);
  const question = { wants: /** @type {const} */ ("frame"), name, text: "", moved: [], photo: null };
  const saved = await work.inTurn(() => work.compiler.ask(question, { frame }));
  await open({ source: { name: plainName(saved.name), text: saved.text, frame }, fragment: "" });
  if (saved.notes.length) say(`${saved.notes.join(". ")}.`);
}

/** Gives a picture to the layer that names it; else to the picture input; else to the first picture layer. @param {File} file */
async function openPicture(file) {
  await running.busy; // it is meant for the look that is on its way
  const layers = Object.entries(running.player?.sim.page.studio?.pictures ?? {});
  const layer =
    layers.find(([, name]) => name === file.name) ?? (byId("photo").hidden ? layers[0] : undefined);
  if (!layer && byId("photo").hidden)
    return say(`${file.name} is only a picture, with no preset in it, and this look takes no photo.`);
  if (!layer) return takePhoto(file);
  const picture = await layerPicture(file);
  await work.inTurn(() => work.givePicture(layer[0], picture));
}

/** The address of what is running, once any typing has taken effect. */
async function link() {
  await work.inTurn(() => work.finishTyping());
  return linkTo(await work.inTurn(() => work.fragment()));
}

function addPanel() {
  for (const name of ["maths", "settings", "library"]) byId(`${name}-tab`).onclick = () => showTab(name);
  const addLayer = (/** @type {Entry} */ { name }) => {
    showTab("maths");
    work.inTurn(() => work.addLayer(name)).catch(say);
  };
  addLibrary(contents.library, ({ name, text }) => open({ source: { name, text }, fragment: "" }), addLayer);
  const take = (/** @type {File} */ file) => openFile(file).catch(say);
  const picker = filePicker(".toml,.html,image/*", take);
  takeDrops(take);
  /** @param {BlobPart} content @param {string} suffix */
  const save = (content, suffix) => download(new Blob([content]), `${work.source.name}.${suffix}`);
  /** @param {Partial<Question>} question @param {Record<string, Uint8Array>} [bytes] */
  const written = (question, bytes) =>
    work.inTurn(async () => {
      await work.finishTyping();
      return (await work.ask(question, bytes)).text;
    });
  /** What a dropped frame or a layer's picture has given the look, beside its text. */
  const given = () => running.player?.sim.page.studio?.given ?? [];
  /** @param {"preset" | "page"} file @param {string[]} lacked */
  const tellSaved = (file, lacked) => {
    const mistake = work.hasMistake ? "The text has a mistake, so this is the last one that ran. " : "";
    tell(`The ${file} is saved.`, mistake + whatIsLacked("file", lacked));
  };
  const actions = {
    open: async () => picker.click(),
    "save-preset": async () => {
      save(await written({ wants: "preset" }), "toml");
      tellSaved("preset", given());
    },
    "save-page": async () => {
      say("Making the page…");
      const page = await written({ wants: "page" }, { still: await still(running.player) });
      save(page, "html");
      tellSaved(
        "page",
        given().filter((each) => each === "your pictures"),
      );
    },
    "save-picture": async () =>
      save(await work.inTurn(() => work.whileLabelled(() => pictureWithLegend(running.player))), "png"),
    "save-clip": async () => {
      const { paused } = running.player;
      running.player.play();
      const { content, suffix } = await clip(() => running.player);
      if (paused) running.player.pause();
      save(content, suffix);
    },
    share: () =>
      copy(
        link(),
        work.hasMistake ? "A link to the last text that ran" : "The link",
        whatIsLacked("link", given()),
      ),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = () => {
      byId("files").hidePopover();
      action().catch(say);
    };
  }
  // A phone's keyboard covers the page without shrinking it, and would push the picture out of sight.
  const fit = () => {
    if (visualViewport?.scale !== 1) return;
    document.body.style.setProperty("--height", `${visualViewport.height}px`);
    scrollTo(0, 0);
  };
  for (const kind of ["resize", "scroll"]) visualViewport?.addEventListener(kind, fit);
}

const ready = start();
byId("starting").hidden = false;
ready.catch(showStill).then(() => byId("starting").remove());
addScripting(ready);
window.playground.edit = async (text) => {
  if (typeof text !== "string") throw new TypeError("edit takes a preset's text");
  await ready;
  await work.inTurn(() => work.edit(text));
};
window.playground.link = () => ready.then(link);
