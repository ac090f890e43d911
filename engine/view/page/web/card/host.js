// Suits the card to the page around it: its theme, and the height of a frame.

const PATIENCE_MS = 2000; // for a frame to grow

/**
 * Light text around us means a dark theme. A pixel is the one reader of every way to write a colour.
 * @param {Element} element
 */
function isDark(element) {
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  pen.fillStyle = getComputedStyle(element).color;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
  return red + green + blue > 384;
}

/**
 * Tell `apply` the theme whenever it may have changed.
 * @param {HTMLElement} holder
 * @param {Element | null} frame  one with no styles has no theme, and takes the one around it
 * @param {(dark: boolean) => void} apply
 * @returns {() => void} a way to tell it now
 */
export function followTheme(holder, frame, apply) {
  const bare = !document.styleSheets.length;
  const tell = () => {
    if (frame && bare) document.documentElement.style.colorScheme = isDark(frame) ? "dark" : "";
    apply(isDark(holder));
  };
  holder.ontransitionend = holder.onanimationend = tell;
  for (const outer of frame?.ownerDocument.querySelectorAll("html, body") ?? [])
    new MutationObserver(tell).observe(outer, { attributes: true });
  return tell;
}

/**
 * A frame may fit itself to what it holds, and then its height says nothing of the room there is.
 * So take up the height for a while. If the frame grows, the card fills it and keeps it so.
 * @param {HTMLElement} holder
 * @param {HTMLElement} card
 * @param {number} height
 */
export function askForHeight(holder, card, height) {
  card.classList.add("framed");
  // With no doctype, as in marimo, the root grows with what it holds, and so never seems to overflow.
  if (document.compatMode === "BackCompat") document.documentElement.style.height = "100%";
  holder.style.minHeight = `${height}px`;
  setTimeout(() => (holder.style.minHeight = ""), PATIENCE_MS);
}
