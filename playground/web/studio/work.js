// The piece of work that is open: its text in the editor, the look that runs, its draft and its address.

import { byId, forTouch, say } from "../dom.js";
import { running, writeAddress } from "../shell.js";
import { Compiler } from "./compiler.js";
import { saveDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { packed, plainName, titleOf, writeLink } from "./links.js";
import { lockDuring } from "./locking.js";
import { compiledSettings, movedIn, tuning } from "./looks.js";
import { Undoing } from "./undoing.js";

/** @import { EditKind } from "./editor.js" */
/** @import { Carry } from "./undoing.js" */
/** @import { Stage } from "./looks.js" */
/** @import { SavedMoment } from "./moments.js" */
/** @typedef {{ name: string, text: string, frame?: Uint8Array, moment?: SavedMoment, pictures?: Record<string, ImageData>, labelled?: boolean }} Source */

const TYPING_PAUSE = 60; // ms before a compile
const BUSY_PAUSE = 700; // ms before a compile is spoken of
const MISTAKE_PAUSE = 500; // ms more before a mistake is marked, as a line that is half typed has one

/** Does a job, and says so if it takes a while. @template Result @param {() => Promise<Result>} job */
async function whileBusy(job) {
  const timer = setTimeout(() => document.body.classList.add("busy"), BUSY_PAUSE);
  try {
    return await job();
  } finally {
    clearTimeout(timer);
    document.body.classList.remove("busy");
  }
}

export class Work {
  /** @type {Stage | null} none without WebGPU, when a text is only checked */
  stage = null;
  /** @type {Source} what is running */
  source = { name: "", text: "" };
  /** @type {Draft | null} none until the text or a setting is changed, so that opening anything overwrites nothing */
  #draft = null;
  #firstTuning = ""; // as it was opened
  /** @type {Map<string, [string, Setting]>} for each setting that is compiled in: what matters of it, and its value */
  #compiled = new Map();
  #compiledPicture = false;
  /** @type {Promise<string> | undefined} the running text, for a link */
  #packed;
  #undoing = new Undoing();
  #isUndone = false; // whether the editor's text came by undo or redo
  #name = "";
  #timer = 0;
  #hasUnsaved = false;
  #isOpen = false; // whether what runs came from the editor's text, and not from what was there before

  /** @param {Contents} contents */
  constructor(contents) {
    this.compiler = new Compiler((state) => {
      byId("state").textContent = state === "starting" ? "Starting the compiler…" : "";
    });
    this.editor = new Editor(contents.words, (kind, before) => this.#onEdit(kind, before));
    window.onbeforeunload = (event) => void (this.#hasUnsaved && event.preventDefault());
  }

  /** Keeps an edit, and runs it soon. A text that replaces another has a draft of its own. @param {EditKind} kind @param {string} before */
  #onEdit(kind, before) {
    const [{ text }, { replaced }] = [this.editor, this.#undoing];
    this.#isUndone = kind === "undo";
    const earlier = this.#isUndone && replaced.get(text);
    if (earlier || kind === "replacement") replaced.set(before, [this.#name, this.#draft]);
    if (earlier) {
      [this.#name, this.#draft] = earlier;
      replaced.delete(text);
      this.#markEntry();
    } else {
      if (kind === "replacement") [this.#name, this.#draft] = [this.#nameFor(text), null];
      this.#keep(true);
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.inTurn(() => this.#runTyped()), kind === "drag" ? 0 : TYPING_PAUSE);
  }

  /** The name of a text that replaces the running one: the same, if its title is. @param {string} text */
  #nameFor(text) {
    const title = titleOf(text);
    return title === titleOf(this.source.text) ? this.source.name : plainName(title?.toLowerCase() ?? "");
  }

  /** Does a job once those before it are done. @template Result @param {() => Promise<Result>} job */
  inTurn(job) {
    const done = Promise.resolve(running.busy).then(job);
    const busy = done
      .catch(() => {})
      .then(() => {
        // whoever asked hears of a fault
        if (running.busy === busy) running.busy = undefined;
      });
    running.busy = busy;
    return done;
  }

  /** Asks the compiler about a text, by default the one that runs. @param {Partial<Question>} question @param {Record<string, Uint8Array>} more */
  ask(question, more = {}, { name, text, frame, moment, pictures = {}, labelled } = this.source) {
    const moved = running.player ? movedIn(running.player.settings) : [];
    const [widths, given] = [
      /** @type {Record<string, number>} */ ({}),
      { ...more, ...(frame && { frame }), ...(moment?.archive && { archive: moment.archive }) },
    ];
    for (const [input, { width, data }] of Object.entries(pictures)) {
      widths[input] = width;
      Object.assign(given, { [input]: new Uint8Array(data.buffer) });
    }
    return this.compiler.ask(
      { wants: "preset", name, text, moved, photo: null, pictures: widths, labelled, ...question },
      given,
    );
  }

  /** Gives a layer of the running stack its picture. @param {string} input @param {ImageData} picture */
  givePicture(input, picture) {
    return this.#run({ ...this.source, pictures: { ...this.source.pictures, [input]: picture } });
  }

  /** Puts one of the library's presets on top. What runs keeps its settings and its fields. @param {string} name */
  addLayer(name) {
    return lockDuring(this.inTurn(() => this.#addLayer(name)));
  }

  /** @param {string} name */
  async #addLayer(name) {
    await this.finishTyping();
    if (this.hasMistake) throw new RangeError("Mend the mistake in the text before you add a layer.");
    const { written, text, layer } = await this.ask({ wants: "layered", layer: name });
    this.#undoing.markLayer([this.editor.text, written], text, layer);
    if (written !== this.source.text) await this.edit(written);
    await this.edit(text);
    this.editor.showTop(); // where the layers are listed
  }

  /** Does a job while the views are as in a saved figure. @template Result @param {() => Promise<Result>} job */
  async whileLabelled(job) {
    const { source } = this;
    await this.#run({ ...source, labelled: true });
    try {
      return await job();
    } finally {
      await this.#run(source);
    }
  }

  /** Shows a text in the editor. It has yet to run. @param {Source} source @param {Draft | null} draft */
  present({ name, text }, draft = null) {
    clearTimeout(this.#timer);
    [this.#name, this.#draft, this.#isOpen] = [name, draft, false];
    this.#undoing = new Undoing();
    this.editor.open(draft?.text ?? text);
    for (const id of ["title", "heading"]) byId(id).textContent = name;
  }

  /** Runs the look that is compiled in advance. @param {Source} source @param {Page} page @param {string} fragment */
  showFirst({ name, text }, page, fragment) {
    this.#isOpen = text === this.editor.text && !this.#draft;
    return this.#run({ name, text }, { fragment, compiled: page });
  }

  /** Whether the editor's text is not the one that runs. */
  get hasMistake() {
    return this.editor.text !== this.#runningText;
  }

  /** The text that runs, as the editor would have it. */
  get #runningText() {
    return this.source.text.replace(/\r\n?/g, "\n");
  }

  /** Runs what has been presented, afresh. @param {Source} source @param {string} fragment of settings
   * @param {() => Promise<void>} [fallBack] runs another look, if this one fails and there is none */
  async open(source, fragment, fallBack) {
    try {
      await this.#run(source, { fragment });
      this.#isOpen = true;
    } catch (error) {
      this.editor.mark(/** @type {Problem} */ (error));
      if (!running.player) await fallBack?.();
      say(`This could not be opened: ${/** @type {Error} */ (error).message.split("\n")[0]}`);
      return;
    }
    this.#follow();
    await this.#runTyped();
  }

  /** Takes the settings of a link that has no text. Any draft stays as it was. @param {string} fragment */
  takeSettings(fragment) {
    const settings = running.player?.settings;
    if (!settings) return;
    const before = tuning(settings);
    say(settings.readFragment(`${settings.fragment()}&${fragment}`));
    if (tuning(settings) !== before) [this.#draft, this.#firstTuning] = [null, tuning(settings)];
    this.#follow();
  }

  /** Runs a text in place of the editor's. If it is refused, nothing changes. @param {string} text */
  async edit(text) {
    await this.#runEdited(text);
    clearTimeout(this.#timer);
    this.editor.replace(text);
    this.editor.mark(null);
    this.#keep(true);
    this.#follow();
  }

  /** Runs any typing that is still waiting for its pause. */
  async finishTyping() {
    clearTimeout(this.#timer);
    await this.#runTyped();
  }

  /** @param {string} text */
  async #runEdited(text, isUndone = false) {
    const source = { ...(this.#isOpen && this.source), name: this.#name, text };
    await this.#undoing.cross(this.#runningText, running.player?.settings, text, isUndone, (carry) =>
      this.#run(source, { carry }),
    );
    this.#isOpen = true;
  }

  async #runTyped() {
    const { text } = this.editor;
    if (!this.hasMistake) return this.editor.mark(null);
    try {
      await this.#runEdited(text, this.#isUndone);
      this.editor.mark(null);
      this.#follow();
    } catch (error) {
      setTimeout(
        () => text === this.editor.text && this.editor.mark(/** @type {Problem} */ (error)),
        MISTAKE_PAUSE,
      );
    }
  }

  /**
   * Compiles a text and runs it: afresh with a `fragment` of settings, or else carrying on.
   * @param {Source} source
   * @param {{ fragment?: string, compiled?: Page, carry?: Carry }} how
   */
  async #run(source, { fragment, compiled, carry } = {}) {
    const from = fragment === undefined ? running.player : undefined;
    /** @type {Moved[]} */
    const moved = from
      ? (carry?.settings ?? [from.settings]).flatMap(movedIn)
      : [...new URLSearchParams(fragment)].map((pair) => [...pair, null]);
    const photo = from?.hasPicture ?? source.moment?.hasPhoto ?? null;
    const asked = from && String(compiledSettings(from.settings));
    const { page, player } = await whileBusy(async () => {
      /** @type {Page} */
      const look = compiled ?? (await this.ask({ wants: "look", moved, photo }, {}, source));
      const page = (await source.moment?.start(look)) ?? look;
      return { page, player: await this.stage?.show(page, fragment, carry) };
    });
    this.source = source;
    this.#packed = packed(source.text);
    if (!compiled || this.#isOpen) this.#describe(page);
    if (!player) return;
    const { settings } = player;
    if (!from) this.#firstTuning = tuning(settings);
    const now = compiledSettings(settings);
    this.#compiled = new Map(now.map(([name, key]) => [name, [key, settings.values.get(name) ?? 0]]));
    this.#compiledPicture = photo ?? player.hasPicture;
    const isBehind = compiled
      ? settings.moved().some(([name]) => this.#compiled.has(name))
      : from && asked !== String(compiledSettings(from.settings));
    if (isBehind) this.#compiled.clear(); // a setting moved during the compile, or a link set one in the first look
    if (settings !== from?.settings) settings.listeners.push(() => this.#recompileIfStale());
    settings.onSet = () => this.#follow();
    player.onPicture = () => this.#recompileIfStale();
    this.#recompileIfStale();
  }

  get #isStale() {
    const { settings, hasPicture, sim } = running.player;
    const isFedAnew = sim.page.camera.length > 0 && hasPicture !== this.#compiledPicture;
    return (
      isFedAnew || compiledSettings(settings).some(([name, key]) => this.#compiled.get(name)?.[0] !== key)
    );
  }

  /** Compiles again if a choice, the size or the like has changed. One that is refused is put back. */
  #recompileIfStale() {
    if (!this.#isStale) return;
    this.inTurn(async () => {
      if (!this.#isStale) return;
      try {
        await this.#run(this.source);
        this.#follow();
      } catch (error) {
        const { settings, hasPicture } = running.player;
        this.#compiledPicture = hasPicture;
        for (const [name, key] of compiledSettings(settings)) {
          const before = this.#compiled.get(name);
          if (!before) this.#compiled.set(name, [key, settings.values.get(name) ?? 0]);
          else if (before[0] !== key) settings.set(name, before[1]);
        }
        say(error);
      }
    });
  }

  /** @param {Page} page */
  #describe({ studio }) {
    const { words, names, notes } = /** @type {NonNullable<Page["studio"]>} */ (studio);
    for (const [id, text] of Object.entries(words))
      byId(id).textContent = id === "title" ? text : forTouch(text);
    byId("heading").textContent = words.title;
    document.title = `${words.title} · Studio`;
    byId("notes").textContent = notes.join("\n");
    this.editor.define(names);
  }

  /** What follows the # in a link to the running text and its settings. */
  async fragment() {
    if (!this.#packed) return "";
    return writeLink(this.source.name, await this.#packed, running.player?.settings.fragment());
  }

  /** Starts an entry for another text in the tab's history, so that Back comes here again. @param {Source} source @param {Draft} [draft] */
  async leaveFor({ name, text }, draft) {
    const [here, there] = [await this.fragment(), writeLink(name, await packed(text))];
    writeAddress(null);
    history.replaceState(history.state, "", `#${here}`);
    history.pushState({ draft: draft?.id }, "", `#${there}`); // Back is only noticed between unlike addresses
  }

  /** Brings the address up to date, and any draft. */
  #follow() {
    if (!this.#isOpen) return;
    this.#keep(Boolean(running.player) && tuning(running.player.settings) !== this.#firstTuning);
    this.#markEntry();
    const asked = this.#packed;
    this.fragment().then((fragment) => asked === this.#packed && writeAddress(fragment));
  }

  /** Stores the draft. @param {boolean} starts whether to make one, if there is none */
  #keep(starts) {
    if (!starts && !this.#draft) return;
    const [text, old] = [this.editor.text, this.#draft];
    const good = this.#isOpen ? this.source.text : (old?.good ?? text);
    const fragment = (this.#isOpen ? running.player?.settings.fragment() : old?.fragment) ?? "";
    try {
      this.#draft = saveDraft(old, { name: this.#name, text, good, fragment });
      this.#hasUnsaved = false;
      this.#markEntry();
    } catch {
      if (!this.#hasUnsaved)
        say(
          "This browser is keeping no drafts: its storage is full or turned off. Save the preset, or share it.",
        );
      this.#hasUnsaved = true;
    }
  }

  /** Notes the draft in the tab's history, so that a reload comes back to it. */
  #markEntry() {
    if (history.state?.draft !== this.#draft?.id)
      history.replaceState({ ...history.state, draft: this.#draft?.id }, "");
  }
}
