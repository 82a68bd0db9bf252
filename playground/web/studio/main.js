// Starts the studio: its first look at once, the compiler behind that, and then any link or draft.

import { readPage } from "../data.js";
import { byId, copy, download, figure, say, tell } from "../dom.js";
import { openDevice } from "../gpu.js";
import { showStill } from "../player.js";
import {
  addButtons,
  addScripting,
  filePicker,
  linkTo,
  running,
  takeDrops,
  watchDevice,
  whatIsLacked,
  writeAddress,
} from "../shell.js";
import { heldBytes, inflate } from "./bytes.js";
import { allDrafts, readDraft } from "./drafts.js";
import { addLibrary, listDrafts, thumbnail } from "./library.js";
import { readLink } from "./links.js";
import { changesTheLook, ROOMY, Stage } from "./looks.js";
import { openFiles } from "./opening.js";
import { clip, pictureWithLegend, still } from "./pictures.js";
import { bringPhoto, entryName, presentPhoto, Visits } from "./visits.js";
import { Work } from "./work.js";

/** @import { Source } from "./work.js" */
/** @typedef {{ source: Source | null, fragment: string, draft?: Draft }} Wanted */

const SMOOTH_RATE = 20; // frames a second, below which a clip is said to be jerky

const visits = new Visits();
/** @type {Work} */
let work;
/** @type {Contents} */
let contents;

/** @param {Draft} draft @returns {Source} */
function sourceOf(draft) {
  return { name: draft.name, text: draft.good };
}

/** What the address asks for. After a reload, that is this tab's draft. @param {string} address @returns {Promise<Wanted>} */
async function wantedByAddress(address) {
  const draft = history.state?.draft && readDraft(history.state.draft);
  if (draft) return { source: sourceOf(draft), fragment: draft.fragment, draft };
  const { name, text, fragment } = await readLink(new URL(address).hash, contents.library);
  return { source: text === null ? null : { name, text }, fragment };
}

/** Shows a text's picture from the library until it runs, or in its place. Another text has none. @param {string} text */
function showStillOf(text) {
  const known = contents.library.find((entry) => entry.text === text);
  byId("still").hidden = !known;
  if (known) byId("still").setAttribute("src", thumbnail(known.name));
}

/** Opens a text afresh. Call it in the work's turn. @param {Source} source @param {Draft} [draft] */
async function show(source, fragment = "", draft = undefined) {
  showTab("maths");
  work.present(source, draft);
  showStillOf(source.text);
  await work.open(source, fragment);
}

/** As `show`, in a new entry of the tab's history, so that Back leads to what was open. @param {Source} source @param {Draft} [draft] */
async function goTo(source, draft) {
  await work.leaveFor(source, draft);
  visits.go(work.source, entryName());
  await show(source, draft?.fragment, draft);
}

/** Opens what the visitor has picked. @param {Source} source @param {Draft} [draft] */
function open(source, draft) {
  return work.inTurn(() => goTo(source, draft));
}

/** Opens one of the library's looks. A photo goes along from lesson to lesson. @param {Entry} entry */
function openFromLibrary({ name, text }) {
  const takesLessonPhoto = () => Boolean(running.player?.sim.page.photoField);
  return work.inTurn(async () => {
    const photo = takesLessonPhoto() ? presentPhoto() : null;
    await goTo({ name, text });
    if (takesLessonPhoto()) await bringPhoto(photo);
  });
}

/** Opens an address that the tab has gone to. @param {string} address */
function openAddress(address) {
  writeAddress(null);
  const [entry, wanted] = [entryName(), wantedByAddress(address)];
  const read = Promise.allSettled([wanted]); // as it may fail before its turn
  return work.inTurn(async () => {
    await read;
    const { source, fragment, draft } = await wanted;
    const left = visits.go(work.source, entry);
    if (!source) return work.takeSettings(fragment);
    await show({ ...left?.source, ...source }, fragment, draft);
    await bringPhoto(left?.photo);
  });
}

/** The last draft, with a link's settings. If they change its look, the draft itself is left alone. @param {Draft} latest @param {string} fragment @returns {Wanted} */
function wantedLatest(latest, fragment) {
  const isChanged = [...new URLSearchParams(fragment)].some(([name, value]) => value && changesTheLook(name));
  return {
    source: sourceOf(latest),
    fragment: `${latest.fragment}&${fragment}`,
    draft: isChanged ? undefined : latest,
  };
}

async function start() {
  contents = await new Response(inflate(heldBytes("contents"))).json();
  work = new Work(contents);
  const first = /** @type {Entry} */ (contents.library.find(({ name }) => name === contents.first));
  const isShared = location.hash.includes("page.text"); // and not from the gallery's Edit
  let leftOut = "";
  /** @type {Wanted} */
  let wanted = await wantedByAddress(location.href).catch((error) => {
    leftOut = error.message;
    return { source: null, fragment: "" };
  });
  const [latest] = allDrafts();
  if (!wanted.source && !leftOut && latest) wanted = wantedLatest(latest, wanted.fragment);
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
    // On a small screen, whoever is sent a lesson needs its words and sliders before its text.
    const isLesson = byId("formula").textContent && !byId("maths-page").hidden && !work.hasMistake;
    if (isShared && !draft && isLesson && !ROOMY.matches && !work.editor.view.hasFocus) showTab("settings");
  });
  window.onhashchange = ({ newURL }) => void openAddress(newURL).catch(say);
  if (device instanceof Error) throw device;
}

/** @param {string} chosen */
function showTab(chosen) {
  for (const name of ["maths", "settings", "library"]) {
    byId(`${name}-tab`).ariaPressed = String(name === chosen);
    byId(`${name}-page`).hidden = name !== chosen;
  }
  if (chosen === "library") listDrafts(contents.library, (draft) => open(sourceOf(draft), draft));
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
    work.addLayer(name).catch(say);
  };
  addLibrary(contents.library, openFromLibrary, addLayer);
  const take = (/** @type {File[]} */ files) => openFiles(files, work, open).catch(say);
  const picker = Object.assign(filePicker(".toml,.html,image/*", take), { multiple: true });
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
    "save-picture": async () => {
      save(await work.inTurn(() => work.whileLabelled(() => pictureWithLegend(running.player))), "png");
      const isFinished = running.player.settings.moved().some(([name]) => name.startsWith("finish."));
      tell(
        "The figure is saved.",
        isFinished ? "With the finish that you changed, it can have no colour bar." : "",
      );
    },
    "save-clip": async () => {
      const { paused } = running.player;
      running.player.play();
      const { content, suffix, rate } = await clip(() => running.player);
      if (paused) running.player.pause();
      save(content, suffix);
      const jerky = `It has only ${figure(rate, 2)} frames a second. For a smooth one, choose a smaller size, or save the preset and export it from the window.`;
      tell("The clip is saved.", rate < SMOOTH_RATE ? jerky : "");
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
