// The window's keys, as far as a page has them: the captions speak of these.

import { byId, clamp } from "./dom.js";

/** @import { Settings } from "./settings.js" */

/** @type {Record<string, string>} */
const BUTTONS = {
  " ": "play",
  r: "reset",
  l: "layout",
  p: "save",
  f: "full",
  escape: "leave",
  i: "camera",
  j: "microphone",
  o: "photo",
  "?": "help",
};
/** @type {Record<string, [string, number]>} a share of the slider for each repeat of the key */
const NUDGES = {
  w: ["coupling", 0.01],
  s: ["coupling", -0.01],
  d: ["rotation", 0.01],
  a: ["rotation", -0.01],
};

/** Adds the shortcuts. Only a control that was reached by Tab keeps its own keys. @param {() => Settings | undefined} settings */
export function addKeys(settings) {
  const { classList } = document.body;
  window.onpointerdown = () => classList.add("clicked");
  window.onkeydown = (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const own = event.key === " " ? "button, summary, select, input:not([type=range])" : "select";
    if (event.key === "Tab") classList.remove("clicked");
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
    if (target.isContentEditable || target.matches(".typed, [type=search]")) return;
    if (target.closest(own)) {
      if (!classList.contains("clicked") || event.key.length > 1) return;
      target.blur();
    }
    const present = settings();
    if (present) pressKey(present, event);
  };
}

/** @param {Settings} settings @param {KeyboardEvent} event */
function pressKey(settings, event) {
  const key = event.key.toLowerCase();
  if (key === "escape") byId("message").click();
  const [name, share] = NUDGES[key] ?? ["page.view", 0];
  const param = /** @type {Param} */ (settings.params.get(name));
  if (share && param?.kind === "number") {
    const moved = settings.number(name) + share * (param.max - param.min);
    settings.set(name, clamp(moved, param.min, param.max).toFixed(9));
  } else if (key === "q") {
    settings.set(name, (settings.number(name) + 1) % param.options.length);
  } else if (key in BUTTONS && !byId(BUTTONS[key]).hidden) {
    event.preventDefault();
    if (!event.repeat) byId(BUTTONS[key]).click();
  }
}
