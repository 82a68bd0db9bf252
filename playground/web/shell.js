// What a page and the studio share: the buttons, the keys, the address and `window.playground`.

import { byId, download, make, nameButton, say } from "./dom.js";
import { addKeys } from "./keys.js";
import { showStill } from "./player.js";

/** @import { Player } from "./player.js" */

const BETWEEN_WRITES = 350; // ms: Safari refuses more than 100 changes of address in 30 s

/** The player, which the studio replaces at every edit. Scripts wait while the studio is `busy`. */
export const running = /** @type {{ player: Player, busy?: Promise<unknown> }} */ ({});

/** @type {string | null} */
let unwritten = null;
let writing = 0;

/** Puts a fragment in the address, soon. Null takes back one that is waiting. @param {string | null} fragment */
export function writeAddress(fragment) {
  unwritten = fragment;
  if (writing || fragment === null || location.protocol === "about:") return; // a notebook's frame has none
  history.replaceState(history.state, "", `#${fragment}`);
  unwritten = null;
  writing = setTimeout(() => {
    writing = 0;
    writeAddress(unwritten);
  }, BETWEEN_WRITES);
}

/** This file's address, with another fragment. @param {string} fragment */
export function linkTo(fragment) {
  return `${location.href.split("#")[0]}#${fragment}`;
}

/**
 * A sentence on what a visitor has added that a link or a file cannot hold, or "" if there is nothing.
 * @param {"link" | "file"} holder @param {string[]} given what else it lacks
 */
export function whatIsLacked(holder, given = []) {
  const { photo, settings } = running.player ?? {};
  const lacked = new Set(given);
  if (photo instanceof ImageBitmap) lacked.add("your pictures");
  if (holder === "file" && settings?.pressed) lacked.add("where you pressed");
  return lacked.size ? `It does not hold ${[...lacked].join(" or ")}.` : "";
}

/** @param {GPUDevice} device */
export function watchDevice(device) {
  const stop = (/** @type {string} */ why) => (running.player ? running.player.stop(why) : showStill(why));
  device.lost.then(() => stop("the graphics card was lost. Reload the page to start again"));
  device.addEventListener("uncapturederror", ({ error }) =>
    stop(`WebGPU failed: ${error.message.split("\n")[0]}`),
  );
}

/** Plays, unless the link or the system asks for stillness. @param {Player} player */
export function playUnlessAsked(player) {
  const [calm, { waiting }] = [matchMedia("(prefers-reduced-motion: reduce)").matches, player.settings];
  if (waiting || calm) player.pause();
  else player.play();
  byId("start").hidden = waiting || !calm;
  player.pressAgain();
}

/** Joins the buttons and the keys to whichever player is running. */
export function addButtons() {
  const picker = filePicker("image/*", ([file]) => takePhoto(file));
  /** @type {Record<string, (player: Player) => unknown>} */
  const actions = {
    start: (player) => player.play(),
    play: (player) => (player.paused ? player.play() : player.pause()),
    reset: (player) => {
      say("");
      player.settings.pressed = null;
      player.settings.onSet();
      player.act(() => player.sim.reset());
    },
    moment: (player) => player.act(() => player.sim.goBack()),
    putBack: (player) => player.settings.putBack(),
    camera: (player) => player.toggle("camera"),
    photo: (player) => (player.showsPhoto ? player.removePhoto() : picker.click()),
    microphone: (player) => player.toggle("microphone"),
    layout: ({ settings }) => settings.set("page.overview", !settings.number("page.overview")),
    save: (player) => player.act(savePicture),
    full: () => showAlone(!document.body.classList.contains("alone")),
    leave: () => showAlone(false),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = () => running.player && action(running.player);
    if (byId(id).ariaLabel) nameButton(id);
  }
  addKeys(() => running.player?.settings);
  document.onfullscreenchange = () => document.fullscreenElement || showAlone(false);
  byId("message").onclick = () => document.body.classList.contains("running") && say("");
}

/** Shows only the buttons that a look has a use for. @param {Page} page */
export function showButtons(page) {
  byId("camera").hidden = !page.camera.length;
  byId("photo").hidden = !page.camera.length && !page.photoField;
  byId("microphone").hidden = page.signals.every((name) => /^(mouse_|cc|song)/.test(name));
  byId("moment").hidden = !Object.values(page.variants)[0].fields.some(({ channels }) =>
    Object.hasOwn(page.arrays, channels[0]),
  );
}

/** @param {string} accept @param {(files: File[]) => unknown} take */
export function filePicker(accept, take) {
  const picker = make("input", { type: "file", accept });
  picker.onchange = () => {
    if (picker.files?.length) take([...picker.files]);
    picker.value = ""; // or the same file could not be chosen again
  };
  return picker;
}

/** Takes dropped files, which the browser would leave the page to show. @param {(files: File[]) => unknown} take */
export function takeDrops(take) {
  window.ondragover = (event) => event.preventDefault();
  window.ondrop = (event) => {
    event.preventDefault();
    if (event.dataTransfer?.files.length) take([...event.dataTransfer.files]);
  };
}

/** @param {File} file */
export function takePhoto(file) {
  return byId("photo").hidden ? say("This look takes no photo.") : running.player.showPhoto(file);
}

/** Shows the picture alone: on the full screen, or in the whole window if there is none. @param {boolean} alone */
function showAlone(alone) {
  document.body.classList.toggle("alone", alone);
  if (alone && document.fullscreenEnabled) document.documentElement.requestFullscreen();
  if (!alone && document.fullscreenElement) document.exitFullscreen();
  running.player.arrange();
}

async function savePicture() {
  const { sim, panes } = running.player;
  download(await panes.picture(), `${sim.page.name}-${sim.store.step}.png`);
}

/** Gives scripts `window.playground`. @param {Promise<void>} ready */
export function addScripting(ready) {
  /** Makes a call as soon as the player can take it. @template Result @param {(player: Player) => Promise<Result>} call */
  const started = (call) =>
    document.body.classList.contains("running") && !running.busy
      ? call(running.player)
      : ready.then(() => running.busy).then(() => call(running.player));
  window.playground = {
    ready,
    set: (name, value) =>
      started((player) => {
        player.settings.set(name, value);
        return started((present) => present.act());
      }),
    play: () => started(async (player) => player.play()),
    pause: () => started(async (player) => player.pause()),
    step: (count = 1) =>
      started(async (player) => {
        if (!Number.isSafeInteger(count) || count < 0) throw new RangeError(`cannot take ${count} steps`);
        await player.act(() => player.advance(count));
        await player.act(() => player.panes.draw(false));
        return player.sim.store.step;
      }),
    field: (name) => started((player) => player.queue(() => player.sim.read(name))),
  };
}
