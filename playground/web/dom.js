// Makes and finds elements. Words only ever go in as text.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** Names a button, and puts its key in its tooltip. @param {string} id */
export function nameButton(id, ariaLabel = byId(id).ariaLabel) {
  const key = byId(id).ariaKeyShortcuts;
  Object.assign(byId(id), { ariaLabel, title: key ? `${ariaLabel} (${key})` : ariaLabel });
}

/** Shows a message over the picture, and has a screen reader read it. @param {unknown} message */
export function say(message) {
  for (const fade of byId("message").getAnimations()) fade.cancel();
  byId("message").textContent = message instanceof Error ? message.message : String(message);
}

/** Says that something is done. That fades, unless there is a caveat. @param {string} done @param {string} caveat */
export function tell(done, caveat) {
  say(`${done} ${caveat}`.trim());
  if (caveat) return;
  byId("message").animate(
    { opacity: 0, visibility: "hidden" },
    { delay: 4000, duration: 400, fill: "forwards" },
  );
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** A number as people write it. @param {number} value */
export function figure(value, digits = 6) {
  return String(Number(value.toPrecision(digits))).replace("-", "−");
}

/** Has the browser save a file. @param {Blob} content @param {string} name */
export function download(content, name) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Copies text, and says so. @param {string | Promise<string>} text @param {string} what @param {string} caveat */
export async function copy(text, what, caveat) {
  try {
    // Safari lets only the click itself write, so a text that is still being made goes as a promise.
    const content = Promise.resolve(text).then((each) => new Blob([each], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
    tell(`${what} is copied.`, caveat);
  } catch {
    prompt(`${what}, to copy. ${caveat}`, await text);
  }
}

/** A caption that asks for keys, reworded where there is only a touch screen. @param {string} words */
export function forTouch(words) {
  if (!matchMedia("(pointer: coarse)").matches) return words;
  return words
    .replace(/Hold\sW/, "Raise the coupling")
    .replace(/Hold\sS/, "Lower the coupling")
    .replace(/or\sW\sto/, "or raise it to")
    .replace(/Hold\sA\sor\sD/, "Move the rotation")
    .replace(/Press\sO\b/, "Tap the photo button")
    .replace(/Press\sShift.J[^.]*/, "Tap the microphone to turn it on")
    .replace(/Shift.J/, "Its button")
    .replace(/[^.]{0,200}((Press|Hold)\s\S{0,6}[A-Z]\b|right.(button|click|drag))[^.]*\.?/g, "");
}
