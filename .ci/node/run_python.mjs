// Runs a Python script under Pyodide: node run_python.mjs FOLDER SCRIPT [ARGUMENT ...]
// The script sees only FOLDER, which is its current folder and the home of its packages.

import { loadPyodide } from "pyodide";

const [folder, ...argv] = process.argv.slice(2);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/mounted", folder);
pyodide.globals.set("argv", pyodide.toPy(argv));
try {
  pyodide.runPython(`
import os, runpy, sys
os.chdir("/mounted")
sys.path.insert(0, "/mounted")
sys.argv = argv
runpy.run_path(argv[0], run_name="__main__")
`);
} catch (error) {
  console.error(error.message); // Node itself would print Pyodide's whole source
  process.exitCode = 1;
}
