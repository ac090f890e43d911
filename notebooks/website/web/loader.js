// JupyterLite's kernel loads this in place of Pyodide. It runs in the kernel's worker.
import { copyIn, copyOut } from "./files.js";
import createPyodideModule from "./pyodide.asm.js";
import { loadPyodide as load } from "./pyodide.js";
import { instance } from "./viz.js";

// The browser's own function refuses a file unless the host knows the type of .wasm.
WebAssembly.instantiateStreaming = async (response, imports) =>
  WebAssembly.instantiate(await (await response).arrayBuffer(), imports);

globalThis.viz = await instance(); // where `draw` looks for Graphviz

/** @param {object} options  JupyterLite's, for Pyodide */
export async function loadPyodide(options) {
  // Unless it is given this module, Pyodide looks for it under a name that ends in .mjs.
  const pyodide = await load({ ...options, createPyodideModule });
  const course = pyodide.pyimport("gradwalk_course");
  const fetchImports = pyodide.loadPackagesFromImports;
  let started = false;

  // The kernel waits for this function before each cell, so it is our place to get ready.
  pyodide.loadPackagesFromImports = async (code) => {
    if (!started) {
      started = true;
      course.start(() => copyOut(pyodide.FS, course.type_of));
    }
    await copyIn(pyodide.FS);
    return fetchImports(code);
  };
  return pyodide;
}
