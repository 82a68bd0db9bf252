// Asks the compiler, which runs in a worker. One that takes too long is stopped, and another is started.

import { heldBytes, inflate } from "./bytes.js";

const LONGEST_COMPILE = 30_000; // ms
const LONGEST_PAGE = 180_000; // which has every combination of options

export class Compiler {
  /** @type {Promise<Worker> | null} */
  #worker = null;
  /** @type {(state: "starting" | "ready") => void} */
  #tell;

  /** @param {(state: "starting" | "ready") => void} tell */
  constructor(tell) {
    this.#tell = tell;
  }

  /** Starts the worker, unless there is one. */
  start() {
    this.#worker ??= (async () => {
      this.#tell("starting");
      const code = await new Response(inflate(heldBytes("worker"))).text();
      const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
      try {
        await exchange(worker, new Blob([heldBytes("python")]));
      } catch (error) {
        throw new Error(
          `The compiler could not start in this browser: ${/** @type {Error} */ (error).message}`,
        );
      } finally {
        this.#tell("ready");
      }
      return worker;
    })();
    return this.#worker;
  }

  /**
   * Asks one question, once the last has been answered. A refusal is thrown as a `Problem`.
   * @param {Question} question @param {Record<string, Uint8Array>} given any saved frame, still and layers' pictures
   * @returns {Promise<any>} the answer, with `readArray` as a `Page` has it
   */
  async ask(question, given) {
    const worker = await this.start();
    const most = question.wants === "page" ? LONGEST_PAGE : LONGEST_COMPILE;
    const { json, arrays } = await exchange(
      worker,
      { question: JSON.stringify(question), given },
      most,
    ).catch((error) => {
      worker.terminate();
      this.#worker = null;
      this.start().catch(() => {}); // the next question hears of it
      throw error;
    });
    const { error, ...answer } = JSON.parse(json);
    if (error) throw Object.assign(new Error(error), answer);
    return {
      ...answer,
      readArray: async (/** @type {number} */ index) => new Int32Array(arrays[index].slice().buffer),
    };
  }
}

/** Sends a message, and waits for the reply. @param {Worker} worker @param {unknown} message @param {number} [most] ms @returns {Promise<any>} */
function exchange(worker, message, most) {
  let timer = 0;
  return new Promise((resolve, reject) => {
    const late = () =>
      reject(new Error(`This took over ${Number(most) / 1000} s to compile, so it was stopped.`));
    if (most) timer = setTimeout(late, most);
    worker.onmessage = ({ data }) =>
      data.fault ? reject(new Error(`The compiler failed: ${data.fault}`)) : resolve(data);
    worker.onerror = (event) => reject(new Error(event.message || "its worker was refused"));
    worker.postMessage(message);
  }).finally(() => clearTimeout(timer));
}
