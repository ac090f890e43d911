// Runs first on each of JupyterLite's pages.

// The settings and the notebooks keep their names from one build to the next. So the browser must
// ask the host whether they have changed, however long it has been told that it may keep them.
const fetchAsUsual = window.fetch;
window.fetch = (resource, options) => fetchAsUsual(resource, { ...options, cache: "no-cache" });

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
