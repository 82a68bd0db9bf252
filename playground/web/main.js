// Starts the page, joins its buttons and keys to the player, and gives scripts `window.playground`.

import { addControls, pageParams } from "./controls.js";
import { readPage } from "./data.js";
import { byId, download, make, nameButton, say } from "./dom.js";
import { Gpu, openDevice } from "./gpu.js";
import { addKeys } from "./keys.js";
import { followSettings } from "./listing.js";
import { Player, showStill } from "./player.js";
import { Settings } from "./settings.js";
import { Simulation } from "./simulation.js";

/** @type {Player} once `ready` */
let player;

async function start() {
  const [page, device] = await Promise.all([readPage(), openDevice()]);
  const settings = new Settings([...page.params, ...pageParams(page, Object.values(page.variants)[0])]);
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  followSettings(settings, page);
  const leftOut = settings.readFragment();
  player = new Player(new Simulation(new Gpu(device, page), page, settings));
  device.lost.then(() => player.stop("the graphics card was lost. Reload the page to start again"));
  device.addEventListener("uncapturederror", ({ error }) =>
    player.stop(`WebGPU failed: ${error.message.split("\n")[0]}`),
  );
  addControls(settings, page);
  addButtons(page, settings);
  addKeys(settings);
  if (settings.waiting || calm) player.pause();
  else player.play();
  byId("start").hidden = settings.waiting || !calm;
  say(leftOut);
  await player.begin();
  window.onhashchange = () => {
    say(settings.readFragment());
    if (settings.waiting) player.pause();
  };
}

/** @param {Page} page @param {Settings} settings */
function addButtons(page, settings) {
  const picker = photoPicker(page);
  const actions = {
    start: () => player.play(),
    play: () => (player.paused ? player.play() : player.pause()),
    reset: () => {
      say("");
      player.act(() => player.sim.reset());
    },
    camera: () => player.toggle("camera"),
    photo: () => (player.showsPhoto ? player.removePhoto() : picker.click()),
    microphone: () => player.toggle("microphone"),
    layout: () => settings.set("page.overview", !settings.number("page.overview")),
    save: () => player.act(savePicture),
    full: () => showAlone(!document.body.classList.contains("alone")),
    leave: () => showAlone(false),
  };
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = action;
    nameButton(id);
  }
  byId("camera").hidden = byId("photo").hidden = !page.camera.length;
  byId("microphone").hidden = page.signals.every((name) => /^(mouse_|cc|song)/.test(name));
  document.onfullscreenchange = () => document.fullscreenElement || showAlone(false);
  byId("message").onclick = () => document.body.classList.contains("running") && say("");
}

/** Takes a chosen or dropped photo, which the browser would leave the page to show. @param {Page} page */
function photoPicker(page) {
  const picker = make("input", { type: "file", accept: "image/*" });
  /** @param {FileList | null | undefined} files */
  const take = (files) => {
    if (!files?.length) return;
    if (page.camera.length) player.showPhoto(files[0]);
    else say("This look takes no photo.");
  };
  picker.onchange = () => {
    take(picker.files);
    picker.value = ""; // or the same file could not be chosen again
  };
  window.ondragover = (event) => event.preventDefault();
  window.ondrop = (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  };
  return picker;
}

/** Shows the picture alone: on the full screen, or in the whole window if there is none. @param {boolean} alone */
function showAlone(alone) {
  document.body.classList.toggle("alone", alone);
  if (alone && document.fullscreenEnabled) document.documentElement.requestFullscreen();
  if (!alone && document.fullscreenElement) document.exitFullscreen();
  player.arrange();
}

async function savePicture() {
  const { page, store } = player.sim;
  download(await player.panes.picture(), `${page.name}-${store.step}.png`);
}

const ready = start();
byId("starting").hidden = false;
ready.catch(showStill).then(() => byId("starting").remove());

/** Makes a call as soon as the player has started. @template Result @param {() => Promise<Result>} call */
function started(call) {
  return document.body.classList.contains("running") ? call() : ready.then(call);
}

window.playground = {
  ready,
  set: (name, value) =>
    started(() => {
      player.settings.set(name, value);
      return player.act();
    }),
  play: () => started(async () => player.play()),
  pause: () => started(async () => player.pause()),
  step: (count = 1) =>
    started(async () => {
      if (!Number.isSafeInteger(count) || count < 0) throw new RangeError(`cannot take ${count} steps`);
      await player.act(() => player.advance(count));
      await player.act(() => player.panes.draw(false));
      return player.sim.store.step;
    }),
  field: (name) => started(() => player.queue(() => player.sim.read(name))),
};
