// A student's own files, where the kernel cannot see them.
//
// JupyterLite shows them to the kernel through a service worker, and over plain HTTP there is none.
// So they are copied from the browser's storage before each cell, and back to it afterwards.
// Folders and notebooks are left out.

/**
 * What is used here of the kernel's file system, which is Emscripten's.
 * @typedef {object} FileSystem
 * @property {(path: string) => {exists: boolean}} analyzePath
 * @property {(path: string) => string[]} readdir
 * @property {(path: string) => {mode: number, mtime: Date}} lstat
 * @property {(mode: number) => boolean} isFile
 * @property {(path: string) => Uint8Array} readFile
 * @property {(path: string, content: string | Uint8Array) => void} writeFile
 */

const HOME = "/home/pyodide";
const DRIVE = "/drive"; // JupyterLite makes this folder only if it can show the files itself.
const SITE = new URL("../..", import.meta.url).pathname;
const DATABASE = `JupyterLite Storage - ${SITE}`;

/** @type {Map<string, string>} Each stored file's date, when it was last copied in or out. */
const storedAt = new Map();
/** @type {Map<string, number>} Each of the kernel's files' date, before the cell ran. */
let before = new Map();
/** @type {Promise<unknown>} */
let saving = Promise.resolve();

/**
 * Give the kernel each file that was uploaded or edited since the last cell.
 * @param {FileSystem} FS
 */
export async function copyIn(FS) {
  if (FS.analyzePath(DRIVE).exists) return;
  await saving;
  const keys = await ask((store) => store.getAllKeys());
  for (const name of keys.map(String)) {
    if (name.includes("/") || name.endsWith(".ipynb")) continue;
    const file = await ask((store) => store.get(name));
    if (file.type === "directory" || file.last_modified === storedAt.get(name)) continue;
    FS.writeFile(`${HOME}/${name}`, contentOf(file));
    storedAt.set(name, file.last_modified);
  }
  before = datesOfFiles(FS);
}

/**
 * Store each file that the cell wrote.
 * @param {FileSystem} FS
 * @param {(name: string) => string} typeOf  gives a file's media type
 */
export function copyOut(FS, typeOf) {
  if (FS.analyzePath(DRIVE).exists) return;
  const writes = [];
  for (const [name, date] of datesOfFiles(FS)) {
    if (date === before.get(name)) continue;
    const file = fileOf(name, typeOf(name), FS.readFile(`${HOME}/${name}`));
    storedAt.set(name, file.last_modified);
    writes.push(ask((store) => store.put(file, name)));
  }
  // If storage is full, the kernel still has the file, and later cells should still run.
  saving = Promise.all(writes).catch(console.error);
}

/** @param {FileSystem} FS */
function datesOfFiles(FS) {
  const dates = new Map();
  for (const name of FS.readdir(HOME)) {
    const { mode, mtime } = FS.lstat(`${HOME}/${name}`);
    if (FS.isFile(mode) && !name.endsWith(".ipynb")) dates.set(name, mtime.getTime());
  }
  return dates;
}

/**
 * The text or the bytes of a file as Jupyter stores it.
 * @param {{format: string, content: string}} file
 */
function contentOf({ format, content }) {
  if (format === "base64") return Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0));
  return format === "json" ? JSON.stringify(content) : content;
}

/**
 * These bytes as Jupyter stores a file.
 * @param {string} name
 * @param {string} mimetype
 * @param {Uint8Array} bytes
 */
function fileOf(name, mimetype, bytes) {
  const now = new Date().toISOString();
  return {
    name,
    path: name,
    type: "file",
    format: "base64",
    mimetype,
    content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
    size: bytes.length,
    created: now,
    last_modified: now,
    writable: true,
  };
}

/**
 * Make one request of the store of files. An open database would hold up other tabs.
 * @template T
 * @param {(store: IDBObjectStore) => IDBRequest<T>} request
 */
async function ask(request) {
  const database = await answerTo(indexedDB.open(DATABASE));
  try {
    return await answerTo(request(database.transaction("files", "readwrite").objectStore("files")));
  } finally {
    database.close();
  }
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function answerTo(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
