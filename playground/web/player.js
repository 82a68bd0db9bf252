// Paces the loop and draws it. All that touches the loop goes through one queue, so it happens in order.

import { Camera, givePhoto } from "./camera.js";
import { byId, clamp, nameButton, say } from "./dom.js";
import { Microphone } from "./microphone.js";
import { Pointer } from "./pointer.js";
import { Panes } from "./stage.js";

/** @import { Simulation } from "./simulation.js" */

const LONGEST_FRAME = 0.05; // seconds of steps: a slow card falls behind, and keeps its controls
const MOST_STEPS = 1024;

export class Player {
  paused = true;
  #shortestWait = Infinity; // for a frame, in milliseconds, since one of a single step
  faulted = false; // whether it paused by itself
  /** @type {Camera | null} */
  camera = null;
  /** @type {Microphone | null} */
  microphone = null;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Record<string, number>[]} where the pointer has been pressed or released, and where it is */
  #pointed = [];
  /** @type {"saved" | ImageBitmap | null} the photo in the picture input, which the camera covers while it is on */
  photo;
  onPicture = () => {}; // called when a photo or the camera comes or goes
  #stale = true;
  /** @type {unknown} why, once it has */
  #stopped = null;
  #inSight = true;
  #time = 0;
  #owed = 0; // steps
  #affordable = 1; // steps in a frame
  #observers = [
    new ResizeObserver(() => requestAnimationFrame(() => this.arrange())),
    new IntersectionObserver((entries) => {
      this.#inSight = entries[entries.length - 1].isIntersecting;
    }),
  ];
  #listener = (/** @type {string} */ name) => (name.startsWith("page.") ? this.arrange() : this.redraw());

  /** @param {Simulation} sim */
  constructor(sim) {
    this.sim = sim;
    this.settings = sim.settings;
    this.photo = sim.page.photo ? "saved" : null;
    this.panes = new Panes(sim, sim.settings);
    this.pointers = this.panes.all
      .filter(({ view }) => view.field !== null)
      .map((pane) => new Pointer(this, pane));
    this.settings.listeners.push(this.#listener);
  }

  get showsPhoto() {
    return this.photo !== null && !this.camera;
  }

  get hasPicture() {
    return this.photo !== null || this.camera !== null;
  }

  /** Shows the first picture, and goes on from there. @param {() => Promise<unknown>} [load] */
  async begin(load) {
    this.#markPhoto();
    this.arrange();
    await this.act(load);
    await this.queue(() => this.#guarded(() => this.#update(0)));
    if (this.#stopped) throw this.#stopped;
    document.body.classList.add("running");
    for (const observer of this.#observers) observer.observe(byId("stage"));
    this.arrange();
    requestAnimationFrame((time) => this.#frame(time));
  }

  /** Stops quietly, as another player takes over. */
  retire() {
    this.#stopped ??= "it has been edited";
    for (const observer of this.#observers) observer.disconnect();
    this.settings.listeners = this.settings.listeners.filter((each) => each !== this.#listener);
  }

  arrange() {
    if (!this.#stopped && this.panes.arrange()) this.redraw();
  }

  redraw() {
    this.#stale = true;
  }

  /** @template Result @param {() => Promise<Result>} job */
  queue(job) {
    const done = this.#queue.then(job);
    this.#queue = done.catch(() => {}); // whoever asked hears of it
    return done;
  }

  /** Queues a change to the loop, with the settings as they now are. @param {() => Promise<unknown>} [change] */
  act(change) {
    return this.queue(async () => {
      await this.#guarded(async () => {
        await this.sim.follow(this.hasPicture);
        await change?.();
      });
      this.redraw();
    });
  }

  /** Runs a job, and shows any fault. A `RangeError` is one that the user can put right. @param {() => Promise<unknown>} job */
  async #guarded(job) {
    try {
      if (!this.#stopped) await job();
    } catch (error) {
      if (!(error instanceof RangeError)) return this.stop(error);
      this.pause();
      this.faulted = true;
      say(error);
    }
  }

  /** Stops for good, and shows the still again. @param {unknown} why */
  stop(why) {
    if (this.#stopped) return;
    this.#stopped = why;
    this.camera?.close();
    this.microphone?.close(this.sim);
    showStill(why);
  }

  play() {
    if (this.#stopped) return;
    say("");
    this.settings.waiting = false;
    byId("start").hidden = true;
    this.#setPaused(false);
  }

  pause() {
    this.#setPaused(true);
  }

  /** @param {boolean} paused */
  #setPaused(paused) {
    this.paused = paused;
    this.faulted = false;
    this.redraw();
    document.body.classList.toggle("paused", paused);
    nameButton("play", paused ? "Play" : "Pause");
  }

  /** Sets the mouse signals. A press lasts until a step, however brief it was. @param {Record<string, number>} mouse */
  point(mouse) {
    if (this.#pointed.at(-1)?.mouse_down === mouse.mouse_down) this.#pointed.pop();
    this.#pointed = [...this.#pointed.slice(-2), mouse];
  }

  /** Presses the pointer again where the link says that it last was, as a lesson's dot was left. */
  pressAgain() {
    if (!this.settings.pressed) return;
    const [mouse_x, mouse_y] = this.settings.pressed;
    this.#pointed = [1, 0].map((mouse_down) => ({ mouse_x, mouse_y, mouse_down }));
    this.sim.signal(this.#pointed[0]);
  }

  /** Takes steps. Call it in the queue. @param {number} count */
  async advance(count) {
    if (!count) return;
    this.sim.signal(this.#pointed.shift() ?? {});
    this.camera?.feed(this.sim);
    this.microphone?.feed(this.sim);
    this.redraw();
    await this.sim.advance(count);
  }

  /** @param {"camera" | "microphone"} kind */
  async toggle(kind) {
    const button = byId(kind);
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      if (this[kind]) {
        this[kind].close(this.sim);
        this[kind] = null;
        if (kind === "camera") await this.#restorePicture(this.photo === "saved" ? "saved" : null);
      } else {
        const device = await { camera: Camera, microphone: Microphone }[kind].open();
        if (this.#stopped) device.close(this.sim);
        else this.adopt(kind, device);
        this.play();
      }
    } catch (error) {
      say(`The ${kind} could not be opened: ${/** @type {Error} */ (error).message}`);
    }
    button.ariaBusy = null;
    button.ariaPressed = String(this[kind] !== null);
    this.#markPhoto();
  }

  /** Takes an open device as its own. @param {"camera" | "microphone"} kind @param {Camera | Microphone} device */
  adopt(kind, device) {
    Object.assign(this, { [kind]: device });
    device.feed(this.sim);
    device.stream.getTracks()[0].onended = () => this.toggle(kind).then(() => say(`The ${kind} has gone.`));
  }

  #markPhoto() {
    byId("photo").ariaPressed = String(this.showsPhoto);
    nameButton("photo", this.showsPhoto ? "Take the photo off" : "Use a photo");
    this.onPicture();
  }

  /** Takes the photo off, so that the input has its default. */
  removePhoto() {
    return this.#restorePicture(null);
  }

  /** Puts back the page's own picture, if it has one, in place of the reader's. @param {"saved" | null} photo */
  #restorePicture(photo) {
    this.photo = photo;
    this.#markPhoto();
    const { sim } = this;
    sim.photo = null;
    return this.act(() => (sim.page.photoField ? sim.reset() : sim.loadArrays(sim.page.camera)));
  }

  /** @param {File} file */
  async showPhoto(file) {
    const photo = await createImageBitmap(file).catch(() => null);
    if (!photo) return say(`${file.name} is not a picture that this browser can read.`);
    await this.usePhoto(photo);
  }

  /** @param {ImageBitmap} photo */
  async usePhoto(photo) {
    if (this.camera) await this.toggle("camera");
    givePhoto(this.sim, photo);
    if (this.sim.page.photoField) this.act(() => this.sim.reset());
    this.photo = photo;
    this.#markPhoto();
    this.play();
  }

  /** @param {number} time */
  async #frame(time) {
    if (this.#stopped) return;
    const seconds = (time - this.#time) / 1000;
    this.#time = time;
    if (this.#inSight) await this.queue(() => this.#guarded(() => this.#update(seconds)));
    requestAnimationFrame((next) => this.#frame(next));
  }

  /** @param {number} seconds since the last frame */
  async #update(seconds) {
    await this.sim.follow(this.hasPicture);
    for (const pointer of this.pointers) if (await pointer.drag()) this.redraw();
    if (!this.paused) {
      this.#owed += clamp(seconds * this.settings.number("page.speed"), 0, this.#affordable);
      const count = Math.round(this.#owed);
      this.#owed -= count;
      if (count) await this.#advanceTimed(count);
    }
    if (!this.#stale) return;
    this.#stale = false;
    await this.panes.draw(!this.paused);
    byId("status").textContent = ` · step ${this.sim.store.step.toLocaleString("en")}`;
  }

  /**
   * Takes a frame's steps, and learns how many the next frame can afford. The card may still be drawing
   * the last frame. That time is not counted, since fewer steps would not shorten it. A busy browser reports
   * the drawing only along with the steps, so any wait beyond the shortest is put down to them.
   * @param {number} count
   */
  async #advanceTimed(count) {
    const asked = performance.now();
    let began = asked;
    const drawn = () => {
      began = performance.now();
    };
    this.sim.gpu.device.queue.onSubmittedWorkDone().then(drawn, drawn); // a lost card is reported elsewhere
    await this.advance(count);
    const now = performance.now();
    this.#shortestWait = count < 2 ? now - asked : Math.min(this.#shortestWait, now - asked);
    const fitting = (1000 * LONGEST_FRAME * count) / Math.max(now - began, now - asked - this.#shortestWait);
    this.#affordable = clamp(fitting, Math.max(1, count / 2), Math.min(2 * count + 1, MOST_STEPS));
  }
}

/** @param {unknown} why */
export function showStill(why) {
  document.body.classList.remove("running", "alone");
  say(`This is a still: ${why instanceof Error ? why.message : why}.`);
}
