// JupyterLite's kernel loads this in place of Pyodide. It runs in the kernel's worker.
import { copyIn, copyOut } from "./files.js";
// @ts-expect-error: the build puts this file beside the loader,
import createPyodideModule from "./pyodide.asm.js";
// @ts-expect-error: and this one,
import { loadPyodide as load } from "./pyodide.js";
// @ts-expect-error: and this one.
import { instance } from "./viz.js";

// The browser's own function refuses a file unless the host knows the type of .wasm.
/** @type {typeof WebAssembly.instantiateStreaming} */
const instantiate = async (response, imports) =>
  WebAssembly.instantiate(await (await response).arrayBuffer(), imports);
WebAssembly.instantiateStreaming = instantiate;

Object.assign(globalThis, { viz: await instance() }); // where `draw` looks for Graphviz

/** @param {object} options  JupyterLite's, for Pyodide */
export async function loadPyodide(options) {
  // Unless it is given this module, Pyodide looks for it under a name that ends in .mjs.
  const pyodide = await load({ ...options, createPyodideModule });
  const course = pyodide.pyimport("gradwalk_course");
  const fetchImports = pyodide.loadPackagesFromImports;
  let started = false;

  // The kernel waits for this function before each cell, so it is our place to get ready.
  pyodide.loadPackagesFromImports = async (/** @type {string} */ code) => {
    if (!started) {
      started = true;
      course.start(() => copyOut(pyodide.FS, course.type_of));
    }
    await copyIn(pyodide.FS);
    return fetchImports(code);
  };
  return pyodide;
}
