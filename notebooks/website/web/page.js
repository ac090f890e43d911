// Runs first on each of JupyterLite's pages.

// The settings and the notebooks keep their names from one build to the next. So the browser must
// ask the host whether they have changed, however long it has been told that it may keep them.
const fetchAsUsual = window.fetch;
window.fetch = (resource, options) => fetchAsUsual(resource, { ...options, cache: "no-cache" });

// On a host that isolates its pages, JupyterLite reaches files through shared memory, and a cell
// that reads one can hang. This makes it treat that host as it treats any other.
Object.defineProperty(window, "crossOriginIsolated", { value: false });

// JupyterLite opens a tab at a folder's address with no final slash, which not every host serves.
// And it sends a link to a file by way of the list of files, which then gets in the way of Back.
const openAsUsual = window.open;
window.open = (address = "", ...options) => {
  const url = new URL(address, location.href);
  const page = ["notebooks", "edit", "tree"].find(
    (name) => url.pathname === new URL(`../${name}`, location.href).pathname,
  );
  if (!page) return openAsUsual(address, ...options);
  const file = url.searchParams.get("path");
  const viewer = file?.endsWith(".ipynb") ? "notebooks" : "edit";
  const direct = page === "tree" && file ? viewer : page;
  return openAsUsual(`../${direct}/index.html${url.search}`, ...options);
};

// JupyterLite's logo gives its place to a way back.
new MutationObserver((changes, observer) => {
  const logo = document.getElementById("jp-NotebookLogo");
  if (!logo) return;
  observer.disconnect();
  logo.insertAdjacentHTML(
    "beforebegin",
    `<nav id="course-links">
      <a href="../../index.html">← Course</a>
      <a href="../tree/index.html" target="_blank">Files</a>
    </nav>`,
  );
}).observe(document, { childList: true, subtree: true });
