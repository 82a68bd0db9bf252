// Puts a compiled look on the stage in place of the last, whose settings and fields carry on into it.

import { givePhoto } from "../camera.js";
import { addControls, pageParams, row } from "../controls.js";
import { byId, make, say } from "../dom.js";
import { Gpu } from "../gpu.js";
import { Player } from "../player.js";
import { Settings } from "../settings.js";
import { playUnlessAsked, running, showButtons } from "../shell.js";
import { form, Simulation } from "../simulation.js";
import { compileLimiter, FlashLimiter } from "./flashes.js";

/** @import { Carry } from "./undoing.js" */

const [SHOW, SEED, VIEW] = ["page.show", "page.seed", "page.view"];
export const ROOMY = matchMedia("(width >= 900px) and (height >= 600px) and (aspect-ratio > 1)");

/** A look's buffers are freed together, as an edit may come many times a second. */
class FreedGpu extends Gpu {
  /** @type {GPUBuffer[]} */
  #held = [];

  /** @param {number} size */
  allocate(size) {
    this.#held.push(super.allocate(size));
    return this.#held[this.#held.length - 1];
  }

  free() {
    for (const buffer of this.#held) buffer.destroy();
  }
}

/** The settings that have moved, for the compiler. @param {Settings} settings @returns {Moved[]} */
export function movedIn(settings) {
  return settings.moved().map(([name, word]) => {
    const value = settings.values.get(name);
    return [name, Array.isArray(value) ? value : word, settings.params.get(name)?.own ?? null];
  });
}

/** Whether a setting changes the look itself, and not only the brush or what is shown. @param {string} name */
export function changesTheLook(name) {
  return !/^(brush\.|page\.(view|overview|show)$)/.test(name);
}

/** The moved settings that are worth a draft. @param {Settings} settings */
export function tuning(settings) {
  return String(settings.moved().filter(([name]) => changesTheLook(name)));
}

/** The settings that are compiled in, with what matters of each. @param {Settings} settings @returns {[string, string][]} */
export function compiledSettings(settings) {
  return [...settings.params.values()].flatMap(({ name, kind, own, off }) => {
    const value = settings.number(name);
    if (own !== undefined && (kind === "choice" || name === SEED)) return [[name, String(value)]];
    return off === undefined ? [] : [[name, String(value === off)]];
  });
}

/**
 * A look's settings: those of `old` if its controls are the same, so that a slider stays in the hand.
 * @param {Page} page @param {Settings} [old] @param {Settings[]} [inherited] whose moved values carry on
 */
function settingsFor(page, old, inherited = old ? [old] : []) {
  const params = [...page.params, ...pageParams(page, Object.values(page.variants)[0])];
  const isAlike = old && JSON.stringify([...old.params.values()]) === JSON.stringify(params);
  if (isAlike && inherited.every((each) => each === old)) return old;
  const settings = new Settings(params);
  if (!old) return settings;
  Object.assign(settings, { waiting: old.waiting, pressed: old.pressed });
  const origin = (/** @type {Param} */ param) => (param.name === "page.speed" ? param.value : param.own);
  for (const each of inherited) {
    for (const [name, word] of each.moved()) {
      const [before, after] = [each.params.get(name), settings.params.get(name)];
      if (!before || !after || origin(before) !== origin(after) || after.fixed) continue;
      if (after.kind !== "choice" || after.options.includes(word)) settings.set(name, word);
    }
  }
  const shown = settings.params.get(VIEW)?.options.find((name) => name.startsWith("= "));
  const hasIt = (/** @type {Settings} */ each) => shown && each.params.get(VIEW)?.options.includes(shown);
  if (shown && ![old, ...inherited].some(hasIt)) settings.set(VIEW, shown);
  return settings;
}

/**
 * Copies the fields that keep their name and form, and names their arrays.
 * @param {Simulation} from @param {Simulation} to @param {Carry["prefixes"]} prefixes
 */
function carryFields(from, to, [before, after] = ["", ""]) {
  const isRestacked = before !== after; // a stack has a seed and a step count of its own
  const isReseeded = !isRestacked && String(from.page.seed) !== String(to.page.seed);
  if (isReseeded || String(from.page.grid) !== String(to.page.grid)) return [];
  const forms = to.variant.fields.map(form);
  const renamed = (/** @type {string} */ name) =>
    name.startsWith(before) ? after + name.slice(before.length) : name;
  const carried = from.variant.fields
    .filter((field) => forms.includes(form({ ...field, channels: field.channels.map(renamed) })))
    .flatMap(({ channels }) => channels);
  for (const name of carried)
    to.store.write(renamed(name), /** @type {GPUBuffer} */ (from.store.arrays.get(name)));
  const pace = isRestacked ? to.page.speed / from.page.speed : 1;
  if (carried.length) to.store.step = Math.round(pace * from.store.step);
  for (const [name, value] of from.store.numbers)
    if (name.startsWith("signal ")) to.store.numbers.set(name, value);
  return carried.map(renamed);
}

export class Stage {
  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    this.limiter = compileLimiter(device);
    byId("bar").after(make("div", { id: "sliders", className: "live" }));
    ROOMY.onchange = placeSliders;
  }

  /**
   * Runs a look. With a `fragment` of settings it starts afresh, and otherwise it carries on from the last.
   * If it cannot start, this throws, and the last runs on.
   * @param {Page} page @param {string} [fragment] @param {Carry} [carry]
   */
  async show(page, fragment, carry) {
    const old = /** @type {Player | undefined} */ (running.player);
    const from = fragment === undefined ? old : undefined;
    const gpu = new FreedGpu(this.device, page);
    try {
      const { loop, views } = Object.values(page.variants)[0];
      const plans = [views[0].plan, ...(old && loop !== null ? [loop] : [])].map(
        (index) => page.plans[index],
      );
      const passes = plans
        .flatMap((plan) => [...plan.setup, plan.prologue, plan.main])
        .flatMap((stage) => stage.passes);
      await Promise.all(passes.map(([shader, entry]) => gpu.pipeline(shader, entry))); // while the last runs on
      const limiter = await this.limiter;
      const takeOver = async () => {
        const settings = settingsFor(page, from?.settings, carry?.settings);
        const leftOut = fragment === undefined ? "" : settings.readFragment(fragment);
        const player = new Player(await loaded(new Simulation(gpu, page, settings), from, carry));
        old?.retire();
        for (const pane of player.panes.all) {
          pane.limiter = new FlashLimiter(gpu, limiter);
          const before = from?.panes.all[pane.index]?.limiter;
          if (before) pane.limiter.carryOn(before);
        }
        handOver(player, old, from);
        if (leftOut) say(leftOut);
        await player.begin();
      };
      await (old ? old.queue(takeOver) : takeOver());
    } finally {
      const unused = running.player === old ? gpu : old?.sim.gpu;
      if (running.player !== old) for (const pane of old?.panes.all ?? []) pane.element.remove();
      if (unused instanceof FreedGpu) unused.free();
    }
    return running.player;
  }
}

/** Gives a loop its fields, and any photo. @param {Simulation} sim @param {Player} [from] @param {Carry} [carry] */
async function loaded(sim, from, carry) {
  const { camera, photoField } = sim.page;
  const photo = from?.photo instanceof ImageBitmap && (camera.length || photoField) ? from.photo : null;
  if (photo) givePhoto(sim, photo);
  if (camera.length) from?.camera?.feed(sim, true);
  await sim.load([
    ...(from ? carryFields(from.sim, sim, carry?.prefixes) : []),
    ...(photo || from?.camera ? camera : []),
  ]);
  return sim;
}

/** Puts the preset's own sliders beneath the picture if there is room, or else high among the controls. */
function placeSliders() {
  byId(ROOMY.matches ? "bar" : "about").after(byId("sliders"));
  const own = [...document.querySelectorAll("details")].find(
    (each) => each.firstChild?.textContent === "Parameters",
  );
  if (!own) return;
  byId("sliders").prepend(own);
  own.open = true;
}

/** Makes `player` the running one. The camera and the microphone go on only `from` a look that was edited. @param {Player} player @param {Player} [old] @param {Player} [from] */
function handOver(player, old, from) {
  const { settings, page } = player.sim;
  showButtons(page);
  if (from && !byId("photo").hidden && (from.photo !== "saved" || page.photo)) player.photo = from.photo;
  for (const kind of /** @type {const} */ (["camera", "microphone"])) {
    const device = old?.[kind];
    if (!device) continue;
    if (from && !byId(kind).hidden) player.adopt(kind, device);
    else device.close(old.sim);
    byId(kind).ariaPressed = String(player[kind] !== null);
  }
  if (settings !== old?.settings) {
    const focused = document.activeElement?.getAttribute("name");
    byId("controls").prepend(...byId("sliders").children);
    addControls(settings, page);
    placeSliders();
    const show = /** @type {Param} */ (settings.params.get(SHOW));
    byId("temporary").replaceChildren(...(show.options.length > 1 ? [row(settings, show)] : []));
    if (focused) document.getElementsByName(focused)[0]?.focus();
  }
  running.player = player;
  say("");
  if (!from) playUnlessAsked(player);
  else if (from.paused && !from.faulted) player.pause();
  else player.play();
}
