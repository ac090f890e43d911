// The words that stand for class numbers and token numbers, where Python has given any.
/** @import { Graph } from "../numbers/graph.js" */
/** @import { Page } from "../types.js" */
import { make, written } from "./writing.js";

const LONGEST_MARK = 12; // letters

/** @param {Page} page */
export function hasClassWords(page) {
  return Boolean(page.words?.classes.length);
}

/** @param {Page} page */
export function hasTokenWords(page) {
  return Boolean(page.words?.tokens.length);
}

/**
 * The word for class k, or else its number as text.
 * @param {Page} page
 * @param {number} k
 */
export function classWord(page, k) {
  return page.words?.classes[k] ?? written(k, 3);
}

/**
 * The word for a number in a row, or else that number as text.
 * @param {Page} page
 * @param {number} token
 */
export function tokenWord(page, token) {
  return page.words?.tokens[token] ?? written(token, 3);
}

/**
 * Whether a node is one of a row's inputs, and those are tokens with words.
 * @param {Page} page
 * @param {number} node
 */
export function isToken(page, node) {
  const { term, inputs } = page.nodes[node];
  return hasTokenWords(page) && inputs.length === 0 && term < (page.width ?? 0);
}

/**
 * The word for the number that a node holds now, if it is a token or the target's class; or "".
 * @param {Graph} graph
 * @param {number} node
 */
export function wordAt(graph, node) {
  const { page } = graph;
  const { name, kind } = page.nodes[node];
  if (isToken(page, node)) return page.words?.tokens[graph.value(node)] ?? "";
  const isTarget = kind === "constant" && name === "target";
  return isTarget ? (page.words?.classes[graph.value(node)] ?? "") : "";
}

/**
 * A class's word, cut short for a place in a picture.
 * @param {Page} page
 * @param {number} k
 */
export function classMark(page, k) {
  const letters = [...classWord(page, k)];
  if (letters.length <= LONGEST_MARK) return letters.join("");
  return `${letters.slice(0, LONGEST_MARK - 1).join("")}…`;
}

/**
 * How many letters the longest of those marks has, or 0 if the classes have no words.
 * @param {Page} page
 */
export function longestMark(page) {
  const words = page.words?.classes ?? [];
  return Math.max(0, ...words.map((_, k) => classMark(page, k).length));
}

/**
 * A menu of all the tokens, to stand in place of an input's number field.
 * @param {Page} page
 * @param {string} name  the input's
 */
export function tokenMenu(page, name) {
  const options = (page.words?.tokens ?? []).map((word, token) => new Option(word, `${token}`));
  return make("select.value", { "aria-label": name }, ...options);
}
