// The camera, or a photo, as the picture input. The camera opens only on a click.

import { make } from "./dom.js";

/** @import { Simulation } from "./simulation.js" */

const SAMPLED_SIDE = 1024;

/** @type {OffscreenCanvasRenderingContext2D | null} */
let easel = null;

/** What shows through a photo's transparent parts: white if it is dark, as in media/images.py. @param {ImageBitmap} photo */
function backdrop(photo) {
  const [width, height] = [photo.width, photo.height].map((side) => Math.min(side, SAMPLED_SIDE));
  const sample = new OffscreenCanvas(width, height).getContext("2d");
  if (!sample) throw new Error("there is no room to draw it");
  sample.drawImage(photo, 0, 0, width, height);
  const { data } = sample.getImageData(0, 0, width, height);
  let aboveGrey = 0;
  for (let at = 0; at < data.length; at += 4)
    aboveGrey += (0.299 * data[at] + 0.587 * data[at + 1] + 0.114 * data[at + 2] - 127.5) * data[at + 3];
  return aboveGrey < 0 ? "white" : "black";
}

/** Makes a photo the picture input, or what a lesson starts from. @param {Simulation} sim @param {ImageBitmap} photo */
export function givePhoto(sim, photo) {
  givePicture(sim, photo, photo.width, photo.height, backdrop(photo));
}

/**
 * Writes a picture into the input, scaled to cover the grid and cropped about the centre.
 * @param {Simulation} sim @param {CanvasImageSource} picture @param {number} width @param {number} height
 */
function givePicture(sim, picture, width, height, ground = "black") {
  const [rows, cols] = sim.page.grid;
  if (easel?.canvas.width !== cols || easel.canvas.height !== rows)
    easel = new OffscreenCanvas(cols, rows).getContext("2d", { willReadFrequently: true, alpha: false });
  if (!easel) throw new Error("there is no room to draw it");
  const scale = Math.max(cols / width, rows / height);
  easel.fillStyle = ground;
  easel.fillRect(0, 0, cols, rows);
  easel.imageSmoothingQuality = "medium";
  easel.drawImage(
    picture,
    (cols - scale * width) / 2,
    (rows - scale * height) / 2,
    scale * width,
    scale * height,
  );
  const { data } = easel.getImageData(0, 0, cols, rows);
  const planes = [0, 1, 2].map((channel) => {
    const plane = new Float32Array(rows * cols);
    for (let cell = 0; cell < plane.length; cell++) plane[cell] = data[4 * cell + channel] / 255;
    return plane;
  });
  for (const [channel, name] of sim.page.camera.entries()) sim.store.write(name, planes[channel]);
  const field = sim.variant.fields.find(({ name }) => name === sim.page.photoField);
  if (!field) return;
  const [[low, high], [red, green, blue]] = [field.range, planes];
  const grey = () => red.map((part, cell) => 0.299 * part + 0.587 * green[cell] + 0.114 * blue[cell]);
  sim.photo = (field.channels.length > 1 ? planes : [grey()]).map((plane) =>
    plane.map((level) => low + level * (high - low)),
  );
}

export class Camera {
  #shown = -1; // the time of the last frame given

  static async open() {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
    const camera = new Camera(stream);
    await camera.video.play().catch((error) => {
      camera.close();
      throw error;
    });
    return camera;
  }

  /** @param {MediaStream} stream */
  constructor(stream) {
    this.stream = stream;
    this.video = make("video", { srcObject: stream, muted: true, playsInline: true });
  }

  /** Gives the present frame, if it is new or `anyway`. @param {Simulation} sim */
  feed(sim, anyway = false) {
    const { video } = this;
    if (anyway || video.currentTime !== this.#shown)
      givePicture(sim, video, video.videoWidth, video.videoHeight);
    this.#shown = video.currentTime;
  }

  close() {
    for (const track of this.stream.getTracks()) track.stop();
  }
}
