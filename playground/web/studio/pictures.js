// Makes the studio's pictures and clips.

import { byId } from "../dom.js";

/** @import { Player } from "../player.js" */

const CLIP_SECONDS = 6;
const LEGEND_SCALE = 2; // of the figure's layout, whose size is in studio.css
const HEADING = 44; // its height in that layout
const CLIP_SIDE = 1080; // which a small grid is enlarged towards
const STILL_SIDE = 480;

/** @param {number} width @param {number} height */
export function newSheet(width, height) {
  return /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d")
  );
}

/** A pane's picture at its own size. Call it in the player's queue. @param {Player} player @param {number} index among those shown */
async function printed(player, index) {
  const [rows, cols] = player.sim.page.picture;
  const sheet = newSheet(cols, rows);
  await player.panes.shown[index].print(sheet, 0);
  return sheet.canvas;
}

/** The main view, small, for a page's still. @param {Player} player */
export async function still(player) {
  const whole = await player.queue(() => printed(player, 0));
  const scale = Math.min(1, STILL_SIDE / Math.max(whole.width, whole.height));
  const sheet = newSheet(Math.ceil(scale * whole.width), Math.ceil(scale * whole.height));
  sheet.drawImage(whole, 0, 0, sheet.canvas.width, sheet.canvas.height);
  return new Uint8Array(
    await (await sheet.canvas.convertToBlob({ type: "image/webp", quality: 0.5 })).arrayBuffer(),
  );
}

/** The views that are shown, under a heading and with their names, notes, axes and colour bars, as a PNG. @param {Player} player */
export function pictureWithLegend(player) {
  return player.queue(async () => {
    document.body.classList.add("figure"); // a layout that has room for every legend, whatever the screen
    try {
      player.arrange();
      return await drawFigure(player);
    } finally {
      document.body.classList.remove("figure");
      player.arrange();
    }
  });
}

/** @param {Player} player */
async function drawFigure(player) {
  await player.panes.draw(false);
  const panes = player.panes.shown;
  const boxes = panes.map(({ element }) => element.getBoundingClientRect());
  const [left, top] = [Math.min(...boxes.map(({ x }) => x)), Math.min(...boxes.map(({ y }) => y)) - HEADING];
  const [right, bottom] = [
    Math.max(...boxes.map((box) => box.right)),
    Math.max(...boxes.map((box) => box.bottom)),
  ];
  const sheet = newSheet(LEGEND_SCALE * (right - left), LEGEND_SCALE * (bottom - top));
  sheet.fillStyle = getComputedStyle(document.body).backgroundColor;
  sheet.fillRect(0, 0, sheet.canvas.width, sheet.canvas.height);
  sheet.setTransform(LEGEND_SCALE, 0, 0, LEGEND_SCALE, -LEGEND_SCALE * left, -LEGEND_SCALE * top);
  const { color, fontFamily } = getComputedStyle(document.body);
  const lone = panes.length === 1 ? [panes[0].view.name] : [];
  const heading = [byId("title").textContent, ...lone, `step ${player.sim.store.step.toLocaleString("en")}`];
  Object.assign(sheet, { fillStyle: color, font: `500 19px ${fontFamily}`, textBaseline: "middle" });
  sheet.fillText(heading.join(" · "), left + 10, top + HEADING / 2, right - left - 20);
  sheet.imageSmoothingQuality = "high";
  for (const [index, { x, y, width, height }] of boxes.entries()) {
    sheet.drawImage(await printed(player, index), x, y, width, height);
    const { legend, view } = panes[index];
    const bar = legend.querySelector(".scale")?.getBoundingClientRect();
    if (bar && view.bar) {
      const gradient = sheet.createLinearGradient(0, bar.bottom, 0, bar.top);
      for (const [place, colour] of view.bar.colours.entries())
        gradient.addColorStop(place / (view.bar.colours.length - 1), colour);
      sheet.fillStyle = gradient;
      sheet.fillRect(bar.x, bar.y, bar.width, bar.height);
    }
    for (const label of legend.querySelectorAll("span")) drawLabel(sheet, label);
  }
  return sheet.canvas.convertToBlob();
}

/** Draws a label where the browser has laid it, word by word as it may wrap. @param {OffscreenCanvasRenderingContext2D} sheet @param {HTMLElement} label */
function drawLabel(sheet, label) {
  const [box, style, range] = [label.getBoundingClientRect(), getComputedStyle(label), new Range()];
  if (!box.width || !label.firstChild) return;
  sheet.fillStyle = style.backgroundColor;
  sheet.fillRect(box.x, box.y, box.width, box.height);
  Object.assign(sheet, {
    fillStyle: style.color,
    font: `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`,
    textBaseline: "middle",
  });
  for (const { 0: word, index } of label.textContent.matchAll(/\S+/g)) {
    range.setStart(label.firstChild, index);
    range.setEnd(label.firstChild, index + word.length);
    const { x, y, height } = range.getBoundingClientRect();
    sheet.fillText(word, x, y + height / 2);
  }
}

/** Films the main view for a few seconds, through any edits. @param {() => Player} player */
export async function clip(player) {
  const mimeType = ["video/mp4;codecs=avc1", "video/webm"].find((type) =>
    window.MediaRecorder?.isTypeSupported(type),
  );
  if (!mimeType) throw new RangeError("This browser cannot record a clip.");
  const { picture } = player().sim.page;
  const scale = Math.max(1, Math.floor(CLIP_SIDE / Math.max(...picture)));
  const [height, width] = picture.map((side) => 2 * Math.ceil((scale * side) / 2)); // even, as encoders want
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const sheet = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  sheet.imageSmoothingQuality = "high";
  const stream = canvas.captureStream();
  const recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: 8e6 });
  const recorded = new Promise((resolve, reject) =>
    Object.assign(recorder, {
      ondataavailable: resolve,
      onerror: () => reject(new RangeError("This browser could not record a clip of this size.")),
    }),
  );
  recorder.start();
  let frames = 0;
  try {
    for (const end = performance.now() + 1000 * CLIP_SECONDS; performance.now() < end; frames++) {
      byId("state").textContent = `Recording… ${Math.ceil((end - performance.now()) / 1000)}`;
      await player().queue(async () => sheet.drawImage(await printed(player(), 0), 0, 0, width, height));
      await new Promise(requestAnimationFrame);
    }
  } finally {
    recorder.stop();
    byId("state").textContent = "";
  }
  const content = /** @type {BlobEvent} */ (await recorded).data;
  return { content, suffix: mimeType.split(/[/;]/)[1], rate: frames / CLIP_SECONDS };
}
