// "The whole preset": keeps its text in step with the controls, so that it opens in the window as this look.

import { byId, copy, download, tell } from "./dom.js";
import { exactHex } from "./settings.js";
import { whatIsLacked } from "./shell.js";

/** @import { Settings } from "./settings.js" */

/** A value as TOML. @param {Param} param @param {Setting} value */
function written(param, value) {
  if (Array.isArray(value)) return JSON.stringify(exactHex(value) ?? value);
  return JSON.stringify(param.kind === "switch" ? value === 1 : (param.options[value] ?? value));
}

/** Keeps the listing up to date. Call it before any setting has moved. @param {Settings} settings @param {Page} page */
export function followSettings(settings, page) {
  const listing = byId("preset");
  const slots = new Map([...listing.querySelectorAll("u")].map((slot) => [slot.dataset.setting, slot]));
  const saved = new Map([...slots].map(([name, slot]) => [name, slot.textContent]));
  const views = [...listing.querySelectorAll("code")];
  settings.listeners.push((name) => {
    const param = /** @type {Param} */ (settings.params.get(name));
    const [slot, value] = [slots.get(name), settings.values.get(name) ?? 0];
    if (slot) slot.textContent = settings.isMoved(name) ? written(param, value) : (saved.get(name) ?? "");
    if (name !== "page.view") return;
    const main = views.filter((view) => view.dataset.view === param.options[Number(value)]);
    listing.append(...new Set([...main, ...views])); // the window opens on the first
  });
  byId("copy").onclick = () => {
    byId("maths").hidePopover();
    copy(listing.textContent, "The preset", whatIsLacked("file"));
  };
  byId("keep").onclick = () => {
    byId("maths").hidePopover();
    download(new Blob([listing.textContent]), `${page.name}.toml`);
    tell("The preset is saved.", whatIsLacked("file"));
  };
}
