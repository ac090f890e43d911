// Numbers, formulas and elements. A user's text only ever goes in as text.

/** @typedef {Node | string | null | undefined | false} Content */

/**
 * An element such as "p.note". A plain object among its contents gives attributes.
 * @param {string} kind
 * @param {(Content | Record<string, string | number>)[]} contents
 */
export function make(kind, ...contents) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const content of contents) {
    if (typeof content === "string" || content instanceof Node) element.append(content);
    else for (const [name, x] of Object.entries(content || {})) element.setAttribute(name, `${x}`);
  }
  return element;
}

/**
 * Leave what is already right alone, so that a screen reader does not say it again.
 * @param {HTMLElement} element
 * @param {Content[]} contents
 */
export function refill(element, ...contents) {
  const fresh = make("div", ...contents);
  if (fresh.innerHTML !== element.innerHTML) element.replaceChildren(...fresh.childNodes);
}

/**
 * Change an element's text in place. A new text node would have the browser match every style
 * around it again, which is most of the time of a frame in training.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  const { firstChild, lastChild } = element;
  if (!(firstChild instanceof Text) || firstChild !== lastChild) element.replaceChildren(text);
  else if (firstChild.data !== text) firstChild.data = text;
}

/** @param {number} x @param {number} low @param {number} high */
export function clamp(x, low, high) {
  return Math.max(low, Math.min(x, high));
}

/** @param {number[]} numbers */
export function sum(numbers) {
  let total = 0;
  for (let i = 0; i < numbers.length; i++) total += numbers[i];
  return total;
}

/** @param {number[]} numbers */
export function mean(numbers) {
  return sum(numbers) / numbers.length;
}

/**
 * The largest finite size.
 * @param {number[]} numbers
 */
export function largest(numbers) {
  return numbers.reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 0);
}

/**
 * 0, 1, ..., count − 1.
 * @param {number} count
 */
export function upTo(count) {
  return [...Array(count).keys()];
}

/**
 * x as Python's `repr` writes it.
 * @param {number} x
 */
export function pythonic(x) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "nan" : x > 0 ? "inf" : "-inf";
  if (x === 0) return Object.is(x, -0) ? "-0.0" : "0.0";
  if (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e16)
    return x.toExponential().replace(/(?<=e.)\d$/, "0$&");
  return Number.isInteger(x) ? x.toFixed(1) : String(x);
}

/**
 * x to `digits` significant digits, but 10001 in full.
 * @param {number} x
 * @param {number} digits
 */
export function rounded(x, digits) {
  const whole = Math.abs(x) >= 10 ** digits && Math.abs(x) < 1e7;
  return whole ? Math.round(x) : Number(x.toPrecision(digits));
}

/** @param {number} x @param {number} digits */
export function written(x, digits) {
  const near = rounded(x, digits);
  const size = Math.abs(near);
  const plain = size === 0 || (size >= 1e-4 && size < Math.max(1e7, 10 ** digits));
  const text = !Number.isFinite(x) ? pythonic(x) : plain ? String(near) : near.toExponential();
  return text.replace("e+", "e").replaceAll("-", "−");
}

/**
 * x in about five characters, for a place in a network.
 * @param {number} x
 */
export function brief(x) {
  const size = Math.abs(x);
  if (size === 0 || !Number.isFinite(x)) return written(x, 1);
  if (size < 0.0095 || size >= 9999.5)
    return x.toExponential(0).replace("+", "").replaceAll("-", "−");
  return written(Number(x.toFixed(size < 10 ? 2 : size < 100 ? 1 : 0)), 4);
}

/**
 * The digits that `numbers` need if a reader is to get `result` from them, as in 1.00001 − 1.
 * Rounding a number moves the result by about its slope times the change.
 * @param {number[]} numbers
 * @param {number[]} slopes
 * @param {number} result
 * @param {number} digits
 */
export function enoughDigits(numbers, slopes, result, digits) {
  const allowed = Math.abs(result) * Math.min(0.05, 2 * 10 ** (1 - digits));
  for (let more = digits; more < 17; more++) {
    const moves = numbers.map((x, i) => (rounded(x, more) - x) * slopes[i] || 0);
    if (!(Math.abs(sum(moves)) > allowed)) return more;
  }
  return 17;
}

/**
 * A formula with texts for {0}, {1}, ... and {out}.
 * @param {string} template
 * @param {string[]} inputs
 * @param {string} out
 */
export function filled(template, inputs, out) {
  return template.replace(/\{(\d+|out)\}/g, (field, key) =>
    key === "out" ? out : (inputs[key] ?? field),
  );
}

/**
 * The same with numbers. A negative one gets brackets, unless it already stands alone.
 * @param {string} template
 * @param {string[]} numbers
 */
export function filledWithNumbers(template, numbers) {
  return template.replace(/\{(\d+)\}/g, (field, key, at) => {
    const text = numbers[key] ?? field;
    const alone =
      /(^|[(,] ?)$/.test(template.slice(Math.max(at - 2, 0), at)) &&
      /^($|[),]| [+−·/] )/.test(template.slice(at + field.length, at + field.length + 3));
    return text.startsWith("−") && !alone ? `(${text})` : text;
  });
}

/**
 * A long sum or list, cut down to its two ends and the part that reads the input at `place`.
 * @param {string} template
 * @param {number} place
 */
export function abridged(template, place) {
  const joint = template.includes(" + ") ? " + " : ", ";
  const parts = template
    .split(joint)
    .map((part, i, all) =>
      !i || i === all.length - 1 || part.includes(`{${place}}`) ? part : "…",
    );
  return parts.filter((part, i) => part !== "…" || parts[i - 1] !== "…").join(joint);
}

/**
 * "1 path", "2 paths".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const amount = count < 1e15 ? count.toLocaleString("en") : `about ${written(count, 2)}`;
  return `${amount} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * "a, b, c, d and 3 more".
 * @param {string[]} names
 */
export function shortList(names) {
  return names.slice(0, 4).join(", ") + (names.length > 4 ? ` and ${names.length - 4} more` : "");
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
