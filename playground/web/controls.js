// The panel's rows. Each is a native control, unseen, under a face like the window's.

import { byId, clamp, figure, forTouch, make, say } from "./dom.js";
import { hex } from "./settings.js";

/** @import { Settings } from "./settings.js" */

const MAX_SPEED = 1e6; // as in a preset
const FINISH = /(^|\.)finish\./; // the look's own, or a layer's
const SHARE = { allows: (/** @type {number} */ number) => number >= 0 && number <= 1, words: "from 0 to 1" };

/** @param {number} most @returns {Param["limit"]} */
function positive(most) {
  const words = `above 0 and at most ${most.toLocaleString("en")}`;
  return { allows: (number) => number > 0 && number <= most, words };
}

/** The settings that belong to the page, and not to its preset. @param {Page} page @param {Variant} variant */
export function pageParams(page, variant) {
  /** @type {(name: string, kind: Param["kind"], value: Setting, rest?: Partial<Param>) => Param} */
  const param = (name, kind, value, rest) => ({
    name,
    kind,
    value,
    min: 0,
    max: 1,
    step: 0,
    help: "",
    options: [],
    ...rest,
  });
  const views = variant.views.map((view) => view.name);
  const fields = ["the view's own", ...variant.fields.map((field) => field.name)];
  // With only one other, the picture would have half the stage and no more.
  const roomy = !page.studio && views.length > 2 && innerWidth > innerHeight && innerHeight >= 480;
  return [
    param("page.view", "choice", views.indexOf(page.view), { options: views }),
    param("page.overview", "switch", Number(page.overview || roomy)),
    param("page.speed", "number", page.speed, {
      min: 1,
      max: clamp(4 * page.speed, 4, MAX_SPEED),
      step: 1,
      limit: positive(MAX_SPEED),
      help: "Steps a second",
    }),
    param("brush.field", "choice", 0, {
      options: fields,
      help: "Drag on a picture to paint into this field",
    }),
    param("brush.radius", "number", 4, {
      min: 0.5,
      max: 25,
      step: 0.5,
      limit: positive(100),
      help: "In hundredths of the picture",
    }),
    param("brush.level", "number", 1, {
      limit: SHARE,
      help: forTouch("Within the field's range. The right button paints level 0"),
    }),
    param("brush.colour", "colour", [1, 0.6, 0.2], { limit: SHARE, help: "For a field of three channels" }),
  ];
}

/** @param {Settings} settings @param {Page} page */
export function addControls(settings, page) {
  const all = [...settings.params.values()];
  const variants = Object.values(page.variants);
  const paintsColour = variants.some((variant) => variant.fields.some((field) => field.colour));
  /** @param {string} prefix */
  const named = (prefix) => all.filter(({ name }) => name.startsWith(prefix));
  const sections = {
    Parameters: all.filter(({ name }) => !/^(brush|page)\./.test(name) && !FINISH.test(name)),
    Canvas: [...named("page.size"), ...named("page.seed")],
    Colours: named("page.colors."),
    Finish: all.filter(({ name }) => FINISH.test(name)),
    Brush: readsPointer(page) ? [] : named("brush.").filter(({ kind }) => paintsColour || kind !== "colour"),
    Pace: named("page.speed"),
  };
  const hints = sections.Parameters.filter(hint); // a phone has no tooltips
  byId("meanings").replaceChildren(
    ...hints.flatMap((each) => [make("dt", {}, each.name), make("dd", {}, hint(each))]),
  );
  const before = [...byId("controls").querySelectorAll("details")];
  const opened = new Map(before.map((each) => [each.firstChild?.textContent, each.open]));
  byId("controls").replaceChildren();
  for (const [title, params] of Object.entries(sections).filter(([, params]) => params.length)) {
    const rows = params.map((param) => row(settings, param));
    byId("controls").append(
      make(
        "details",
        { open: opened.get(title) ?? title === "Parameters" },
        make("summary", {}, title),
        ...rows,
      ),
    );
  }
}

/** @param {Page} page */
export function readsPointer(page) {
  return page.signals.some((name) => name.startsWith("mouse_"));
}

/** @param {Param} param */
function hint({ help, follows }) {
  return [help, follows && `Follows ${follows}`].filter(Boolean).join(". ");
}

/** @param {Param} param */
function control(param) {
  const { kind, min, max, step, options } = param;
  if (kind === "choice") return make("select", {}, ...options.map((name) => new Option(name)));
  if (kind !== "number") return make("input", { type: kind === "colour" ? "color" : "checkbox" });
  return make("input", { type: "range", min: String(min), max: String(max), step: String(step || "any") });
}

/** @param {Settings} settings @param {Param} param */
export function row(settings, param) {
  const { name, kind, min, max, follows, fixed } = param;
  const label = name
    .replace(/^(brush|page)\.(colors\.)?/, "")
    .replace(FINISH, "$1")
    .replace(/[._]/g, " ");
  const input = /** @type {HTMLInputElement} */ (control(param));
  const shown = make("span", { className: "value", ariaHidden: "true" });
  const face = make(
    "label",
    { className: `row ${kind}${follows ? " bound" : ""}` },
    make("span", {}, label),
    shown,
    input,
  );
  Object.assign(input, { name, title: hint(param), ariaLabel: label, disabled: fixed });
  if (follows && fixed) {
    shown.textContent = `= ${follows}`;
    return face;
  }

  // A slider's value is rounded to what a pixel can mean, which keeps links short.
  const decimals = clamp(3 - Math.floor(Math.log10(max - min || 1)), 0, 100);
  const take = () => {
    const slid = kind === "number" && !param.step;
    settings.set(
      name,
      kind === "switch" ? input.checked : slid ? input.valueAsNumber.toFixed(decimals) : input.value,
    );
  };
  input.oninput = take;

  const show = () => {
    const value = settings.values.get(name) ?? 0;
    input.value = Array.isArray(value) ? hex(value) : (param.options[value] ?? String(value));
    input.checked = value === 1;
    shown.textContent = kind === "number" ? figure(Number(value), 5) : input.value;
    if (kind === "number")
      face.style.setProperty("--share", `${(100 * (Number(value) - min)) / (max - min || 1)}%`);
    if (kind === "colour") face.style.setProperty("--colour", input.value);
  };
  if (kind === "number") {
    input.ondblclick = () => settings.set(name, param.value);
    const type = (/** @type {Event} */ event) => {
      event.preventDefault();
      typeValue(settings, name, face, input);
    };
    Object.assign(shown, { onclick: type, title: "Type a value" });
    input.onkeydown = (event) => {
      if (event.key === "Enter") type(event);
    };
    slideByTouch(input, param, take, show);
  }
  settings.listeners.push((changed) => changed === name && show());
  show();
  return face;
}

/**
 * Lays a box over a slider, in which to type its value.
 * @param {Settings} settings @param {string} name @param {HTMLElement} face @param {HTMLElement} slider
 */
function typeValue(settings, name, face, slider) {
  const value = String(settings.number(name));
  const box = make("input", { className: "typed", value, ariaLabel: `The value of ${name}` });
  box.onkeydown = (event) => {
    if (event.key === "Escape") box.value = value;
    if (event.key === "Escape" || event.key === "Enter") slider.focus();
  };
  box.onblur = () => {
    box.onblur = null;
    box.remove();
    try {
      if (box.value !== value) settings.set(name, box.value.replace("−", "-"));
    } catch (error) {
      say(error);
    }
  };
  face.append(box);
  box.focus();
  box.select();
}

/**
 * A tap or a drag along it moves a slider, and a scroll that begins on it does not.
 * Left to itself, Android jumps to any finger, and iOS drags only the thumb.
 * @param {HTMLInputElement} input @param {Param} param @param {() => void} take @param {() => void} putBack
 */
function slideByTouch(input, { min, max }, take, putBack) {
  /** @type {PointerEvent | null} where a finger came down, until it is plain that it is not scrolling */
  let landed = null;
  /** @param {PointerEvent} event */
  const slide = (event) => {
    landed = null;
    input.valueAsNumber = min + (event.offsetX / input.clientWidth) * (max - min);
    take();
  };
  input.oninput = () => (landed ? putBack() : take());
  input.onpointerdown = (event) => {
    landed = event.pointerType === "touch" ? event : null;
  };
  input.onpointermove = (event) => {
    if (event.pointerType !== "touch") return;
    if (!landed || Math.abs(event.x - landed.x) > Math.max(6, Math.abs(event.y - landed.y))) slide(event);
  };
  input.onpointerup = (event) => landed && slide(event);
  for (const kind of ["touchend", "touchcancel"]) {
    input.addEventListener(kind, () => {
      landed = null;
    });
  }
}
