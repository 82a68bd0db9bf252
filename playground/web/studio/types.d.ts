// What docs/generators/site_studio.py packs, and what playground/export/page_studio.py is asked and answers.

// These are fetched only when the studio is built.
declare module "@codemirror/*";
declare module "pyodide";
declare module "pyodide/*";

interface Entry {
  name: string;
  title: string;
  about: string;
  category: string;
  text: string;
}

interface Word {
  usage: string; // a value's name, or how a function is called
  help: string;
}

interface Contents {
  first: string; // the preset that is compiled in advance
  library: Entry[];
  words: Record<string, Word>;
}

/** A setting that has moved. It is dropped unless `own` is null, or is what the new text has. */
type Moved = [name: string, value: string | Setting, own: string | null];

interface Question {
  wants: "look" | "preset" | "page" | "layered" | "frame" | "migrated";
  name: string;
  text: string;
  moved: Moved[];
  photo: boolean | null; // whether the picture input is fed; null leaves it as a saved frame has it
  layer?: string;
  page?: Pick<Page, "grid" | "seed" | "speed" | "view" | "params">; // whose settings are to be written into the text
  labelled?: boolean; // whether the views are wanted as in a saved figure
  pictures?: Record<string, number>; // the width of each layer's picture that is given
}

/** A refusal. It has a place if the mistake is in the text itself. */
interface Problem {
  message: string;
  reason?: string;
  line?: number;
  column?: number;
}

interface Draft {
  format: number;
  id: string;
  name: string;
  text: string;
  good: string; // the last text that ran
  fragment: string; // its settings
  written: number; // ms since 1970
}

declare module "*.wgsl" {
  const code: string;
  export default code;
}
