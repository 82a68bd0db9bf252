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
  byId("message").textContent = message instanceof Error ? message.message : String(message);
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
