// Starts an exported page.

import { addControls, pageParams } from "./controls.js";
import { readPage } from "./data.js";
import { byId, copy, forTouch, say } from "./dom.js";
import { Gpu, openDevice } from "./gpu.js";
import { followSettings } from "./listing.js";
import { Player, showStill } from "./player.js";
import { asSent, Settings } from "./settings.js";
import {
  addButtons,
  addScripting,
  linkTo,
  playUnlessAsked,
  running,
  showButtons,
  takeDrops,
  takePhoto,
  watchDevice,
  whatIsLacked,
  writeAddress,
} from "./shell.js";
import { Simulation } from "./simulation.js";

async function start() {
  const [page, device] = await Promise.all([readPage(), openDevice()]);
  const settings = new Settings([...page.params, ...pageParams(page, Object.values(page.variants)[0])]);
  followSettings(settings, page);
  const leftOut = settings.readFragment(asSent(location.hash));
  const player = new Player(new Simulation(new Gpu(device, page), page, settings));
  running.player = player;
  watchDevice(device);
  addControls(settings, page);
  addButtons();
  showButtons(page);
  takeDrops(([file]) => takePhoto(file));
  addLinks(settings);
  playUnlessAsked(player);
  say(leftOut);
  await player.begin(() => player.sim.load());
  window.onhashchange = () => {
    writeAddress(null);
    say(settings.readFragment(asSent(location.hash)));
    player.pressAgain();
    if (settings.waiting) player.pause();
  };
}

/** Keeps the address, Share and a gallery's Edit in step with the settings. @param {Settings} settings */
function addLinks(settings) {
  const edit = /** @type {HTMLAnchorElement} */ (byId("edit"));
  const studio = edit.getAttribute("href");
  const follow = () =>
    studio && edit.setAttribute("href", [studio, settings.fragment()].filter(Boolean).join("&"));
  edit.onclick = () => !whatIsLacked("link") || confirm("The studio opens without your photo. Go on?");
  settings.listeners.push(follow);
  settings.onSet = () => {
    writeAddress(settings.fragment());
    follow();
  };
  follow();
  byId("share").hidden = location.protocol === "about:";
  byId("share").onclick = () => copy(linkTo(settings.fragment()), "The link", whatIsLacked("link"));
}

for (const caption of document.querySelectorAll(".about, .try"))
  caption.textContent = forTouch(caption.textContent);
const ready = start();
byId("starting").hidden = false;
ready.catch(showStill).then(() => byId("starting").remove());
addScripting(ready);
