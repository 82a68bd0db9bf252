// The pointer over a pane, or the arrow keys in its place: a brush, or `mouse_x` and its kin.

import { readsPointer } from "./controls.js";
import { clamp, make } from "./dom.js";

/** @import { Pane } from "./pane.js" */
/** @import { Player } from "./player.js" */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PEN = 0.25; // on a line, of the brush's radius
const TAP = 8; // pixels that a finger may slip

export class Pointer {
  /** @type {Point} in cells */
  #at;
  /** @type {Point | null} the end of the last line painted */
  #last = null;
  #down = false;
  #erasing = false;
  /** @type {PointerEvent | null} where a finger came down on a small pane, while it may be only a tap */
  #landed = null;

  /** @param {Player} player @param {Pane} pane */
  constructor(player, pane) {
    this.player = player;
    this.pane = pane;
    const { canvas, element } = pane;
    const [rows, cols] = this.#grid;
    this.#at = [cols >> 1, rows >> 1];
    this.signals = readsPointer(pane.sim.page);
    this.cursor = make("div", { className: "cursor", hidden: true });
    element.append(this.cursor);
    element.classList.add("paints");
    canvas.tabIndex = 0;
    canvas.role = "application";
    canvas.ariaLabel += ". The arrow keys move the pointer, and Enter presses it";

    /** @param {PointerEvent} event @returns {Point} */
    const cell = (event) => [
      (event.offsetX / pane.size[0]) * cols - 0.5,
      (event.offsetY / pane.size[1]) * rows - 0.5,
    ];
    canvas.onpointerdown = (event) => {
      if (!event.isPrimary) return; // a second finger would be joined to the first by lines
      canvas.setPointerCapture(event.pointerId);
      this.#erasing = event.button === 2;
      if (event.pointerType === "touch" && pane !== player.panes.shown[0]) this.#landed = event;
      else this.#move(cell(event), true);
    };
    canvas.onpointermove = (event) => {
      const landed = this.#landed;
      if (!event.isPrimary || (landed && Math.hypot(event.x - landed.x, event.y - landed.y) < TAP)) return;
      this.#landed = null;
      this.#move(cell(event), this.#down || landed !== null);
    };
    canvas.onpointerup = (event) => {
      if (!event.isPrimary) return;
      if (this.#landed) player.settings.set("page.view", pane.index);
      else this.#move(this.#at, false);
    };
    const leave = () => {
      this.#landed = null;
      this.#move(this.#at, false);
      this.cursor.hidden = true;
    };
    canvas.onpointerleave = canvas.onpointercancel = (event) => event.isPrimary && leave();
    canvas.onblur = leave;
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onkeydown = (event) => {
      const [across, down] = ARROWS[event.key] ?? [0, 0];
      if (!across && !down && event.key !== "Enter") return;
      event.preventDefault();
      this.#erasing = event.shiftKey;
      const stride = Math.min(rows, cols) / 40;
      this.#move(
        [this.#at[0] + across * stride, this.#at[1] + down * stride],
        this.#down || event.key === "Enter",
      );
    };
    canvas.onkeyup = (event) => event.key === "Enter" && this.#move(this.#at, false);
  }

  /** The cells that the pointer moves over. On a line, its rows are those of the picture. */
  get #grid() {
    const { picture, grid } = this.pane.sim.page;
    return [picture[0], grid[1]];
  }

  /** The brush's radius, in cells. */
  get #radius() {
    const { line, grid } = this.pane.sim.page;
    const side = line ? PEN * grid[1] : Math.min(...grid);
    return Math.max(0.75, (this.player.settings.number("brush.radius") / 100) * side);
  }

  /** A point as the brush takes it: on a line, with the value that it stands for. @param {Point} point @returns {Point} */
  #drawn([col, row]) {
    const { plot } = this.pane.view;
    if (!plot) return [col, row];
    const [top, bottom, share] = plot.pen;
    return [col, this.#erasing ? 0 : top + (bottom - top) * Math.min((row + 0.5) / this.#grid[0] / share, 1)];
  }

  /** @param {Point} to @param {boolean} down */
  #move([col, row], down) {
    const { sim } = this.pane;
    const [rows, cols] = this.#grid;
    const pressed = down && !this.#down;
    const released = this.#down && !down;
    this.#at = [clamp(col, 0, cols - 1), clamp(row, 0, rows - 1)];
    this.#down = down;
    this.cursor.hidden = false;
    const width = this.signals ? "14px" : `${(200 * this.#radius) / cols}%`;
    const [left, top] = [cols, rows].map((cells, axis) => `${(100 * (this.#at[axis] + 0.5)) / cells}%`);
    Object.assign(this.cursor.style, { left, top, width });
    if (this.signals) {
      const unit = (/** @type {number} */ cells) => (sim.page.line ? cells : Math.min(rows, cols)) / 2;
      const [mouse_x, mouse_y] = [cols, rows].map(
        (cells, axis) => (this.#at[axis] - (cells >> 1)) / unit(cells),
      );
      this.player.point({ mouse_x, mouse_y, mouse_down: Number(down) });
      if (down && sim.page.overview) this.player.settings.press(mouse_x, mouse_y);
    } else if (pressed || (released && String(this.#last) !== String(this.#at))) {
      if (pressed) this.#last = this.#at;
      this.player.act(this.#stroke());
    }
  }

  /** Paints once a frame, so that a held brush goes on while the loop runs. */
  async drag() {
    const { page, variant } = this.pane.sim;
    const isStill = this.player.paused || (page.line && variant.loop === null);
    if (this.signals || !this.#down || (isStill && String(this.#last) === String(this.#at))) return false;
    await this.#stroke()();
    return true;
  }

  /** Paints a line from where the last one ended. */
  #stroke() {
    const { settings } = this.player;
    const { sim, view } = this.pane;
    const [from, to] = [this.#last ?? this.#at, this.#at].map((point) => this.#drawn(point));
    const level = this.#erasing ? 0 : settings.number("brush.level");
    const colour = /** @type {number[]} */ (settings.values.get("brush.colour"));
    const name = sim.variant.fields[settings.number("brush.field") - 1]?.name ?? view.field;
    this.#last = this.#at;
    return () => sim.paint(name, from, to, this.#radius, level, colour);
  }
}
