// Holds the text and the controls still while the studio rewrites them, so that it overwrites no change.

import { byId } from "../dom.js";

const CONTROLS = ["sliders", "temporary", "settings-page"];

/** @type {Promise<unknown> | null} the last job that has asked for the lock, until it ends */
let holder = null;

export function isLocked() {
  return holder !== null;
}

/** Waits for the jobs that now hold the lock. */
export async function unlocked() {
  await holder;
}

/** Keeps the lock until a job ends. Jobs end in the order in which they come. @param {Promise<unknown>} job */
export function lockDuring(job) {
  const ended = Promise.allSettled([job]).then(() => {
    if (holder === ended) setHolder(null);
  });
  setHolder(ended);
  return job;
}

/** @param {Promise<unknown> | null} next */
function setHolder(next) {
  holder = next;
  document.body.classList.toggle("locked", isLocked());
  for (const id of CONTROLS) document.getElementById(id)?.toggleAttribute("inert", isLocked());
  byId("editor").ariaBusy = String(isLocked());
}

// Some keys move sliders.
addEventListener("keydown", (event) => isLocked() && event.stopPropagation(), { capture: true });
