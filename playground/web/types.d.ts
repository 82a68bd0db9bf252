// The page's data, as playground/export/page_data.py and page_plans.py write it.

type Setting = number | number[];
type Point = [number, number];

/** A node of the graph: its operation, its attribute, and the indices of its arguments. */
type Scalar = [op: string, attribute: string | null, words: number, ...args: number[]];

/** What a shader is bound to: a buffer, or how many steps it is ahead of the count. */
type Binding = number | "uniforms" | "ahead";
type Pass = [shader: number, entry: string, workgroups: [number, number, number], bindings: Binding[]];

interface Stage {
  passes: Pass[];
  params: string[]; // it must run again when one of these, or of its arrays, changes
  arrays: string[];
}

/** Buffers are named by their index in `buffers`. */
interface Plan {
  buffers: number[]; // in bytes
  inputs: [number, string][];
  constants: [number, number][]; // with the index of a packed array
  roots: [number, number][]; // likewise, of the whole steps round the circle to each root of unity
  scalars: Scalar[];
  uniforms: [word: number, scalar: number][];
  words: number;
  setup: Stage[];
  prologue: Stage;
  main: Stage;
  block: [steps: number, Stage] | null; // several steps in one pass
  outputs: number[];
  swaps: Point[];
  fields: string[];
}

interface Param {
  name: string;
  kind: "number" | "choice" | "switch" | "colour";
  value: Setting;
  min: number;
  max: number;
  step: number;
  help: string;
  options: string[];
  follows?: string;
  limit?: { allows(number: number): boolean; words: string }; // with none, any finite number may be set
  own?: string; // in the studio: a moved value outlasts an edit that leaves this as it was
  off?: number; // in the studio: the value at which a stage of the finish is left out
  fixed?: boolean; // a choice whose other options were left out, or a value that only follows
}

interface Field {
  name: string;
  channels: string[];
  complex: boolean;
  colour: boolean;
  range: Point;
  start: number;
  brush: number;
}

type Scale = [start: number, end: number, log: boolean];

interface Note {
  parts: (string | { figure: number; options: string[] })[];
  when: number | null;
}

/** How a line's picture gets the tables that it reads, which are named for each channel. */
interface Plot {
  points: number; // the plan of the curves
  curves: string[];
  levels: number | null; // the plan of one row of the histories, if it has any
  histories: string[];
  pen: [top: number, bottom: number, share: number]; // the values at the curve's edges, and its share of the height
}

interface Line {
  stride: number; // steps from one row of a history to the next
  rows: number;
}

interface View {
  name: string;
  plan: number; // gives the pixels, and for the live spectrum its light by column and by row
  figures: number | null; // the plan of the numbers in its notes
  field: string | null; // that the brush paints
  live: boolean; // whether it is the live spectrum
  axes: [x: Scale | null, y: Scale | null, unit: string] | null;
  bar: { marks: Point[]; unit: string; colours: string[] } | null;
  notes: Note[];
  zoom: number | null;
  plot?: Plot;
  stretch?: number; // the figure that multiplies the axes
}

/** All that a choice, or a photo or the camera, can change. Plans are named by their index. */
interface Variant {
  loop: number | null;
  fields: Field[];
  views: View[];
}

interface Page {
  format: number;
  name: string;
  grid: Point;
  picture: Point; // the rows and columns of a view's pixels
  line: Line | null; // if the grid has one row
  seed: Point; // low word, high word
  step: number;
  speed: number;
  overview: boolean; // whether even a phone opens on all the views
  view: string;
  params: Param[];
  numbers: Record<string, number>; // of the PARAM nodes that no slider sets
  signals: string[];
  camera: string[]; // the arrays that it fills
  photo: boolean; // whether it opens with a photo that can be taken off
  photoField: string; // in a lesson, the field that a reader's photo replaces
  choices: string[];
  variants: Record<string, Variant>;
  arrays: Record<string, number>;
  archive?: number; // the array that holds its inputs and masks for the studio: see export/page_archive.py
  plans: Plan[];
  shaders: number[][]; // each a list of pieces
  pieces: string[];
  display: string; // display.wgsl
  readArray(index: number): Promise<Int32Array<ArrayBuffer>>; // added as the data is read
  starts?: Map<string, Int32Array<ArrayBuffer>[]>; // in the studio, the pictures that a dropped page's fields start from
  studio?: {
    words: Record<string, string>;
    names: string[];
    notes: string[];
    given: ("your pictures" | "the file's arrays" | "the file's masks")[]; // which no text can hold
    pictures: Record<string, string>;
  };
}

interface Window {
  playground: {
    ready: Promise<void>;
    set(name: string, value: unknown): Promise<void>;
    play(): void;
    pause(): void;
    step(count?: number): Promise<number>;
    field(name: string): Promise<Float32Array>;
    edit?(text: string): Promise<void>; // in the studio
    link?(): Promise<string>;
  };
}
