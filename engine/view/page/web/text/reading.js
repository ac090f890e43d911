// A number as a reader types it.

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/**
 * The text in JavaScript's own spelling. A comma is a decimal point, and the page's "−" a minus.
 * @param {string} text
 */
export function respelled(text) {
  return text.replaceAll(",", ".").replaceAll("−", "-").trim();
}

/**
 * A decimal or a fraction, such as "0,3", "1e-3" or "-3/4". Anything else gives NaN.
 * @param {string} text
 */
export function numberIn(text) {
  const parts = text.split("/").map(respelled);
  if (parts.length > 2 || !parts.every((part) => DECIMAL.test(part))) return NaN;
  const [top, bottom = 1] = parts.map(Number);
  return bottom === 0 ? NaN : top / bottom;
}

/**
 * Why the text is no number that the page can use, or "".
 * @param {string} text
 */
export function objectionTo(text) {
  const x = numberIn(text);
  if (Number.isFinite(x)) return "";
  if (!Number.isNaN(x)) return `${text.trim()} is too large: the largest number is about 1.8e308.`;
  const what = text.trim() ? `“${text.trim()}” is not a number.` : "The field is empty.";
  return `${what} Type one such as 0.3, −2, 1e-3 or 3/4.`;
}
