// A cross-entropy, opened up: from logits to probabilities and the loss, and back.
// The probabilities, the loss and its gradient are read from the tape.
/** @import { Notation, Speech } from "../panel/notation.js" */
/** @import { Content } from "../text/writing.js" */
import { equation, note, table } from "../panel/notation.js";
import { classesOf, exponentials } from "../numbers/classes.js";
import { CHANCES, EXPS, GRADIENT, LOGITS, LOSS, SUM } from "../numbers/classes.js";
import { classWord, hasClassWords } from "../text/words.js";
import { filled, make, sum, written } from "../text/writing.js";

const MOST_IN_ORDER = 12; // With more words than this, the ones that matter are listed first.
const STAGES = [
  ["", ""],
  ["Take each logit's exponential", "That makes them all positive, and keeps their order."],
  ["Add the exponentials", "Each class will get its share of this sum."],
  ["Divide by the sum", "These are the probabilities, which add up to 1. That is softmax."],
  ["Take −log of the target's probability", "A probability of 1 would cost nothing."],
];

/**
 * The target, and then the other classes from the likeliest down.
 * @param {{truth: number, z: number}} a
 * @param {{truth: number, z: number}} b
 */
function likeliestFirst(a, b) {
  return b.truth - a.truth || b.z - a.z;
}

/**
 * The working from one stage to another.
 * @param {Notation} say
 * @param {number} node
 * @param {number[]} stages  the first and the last
 * @param {(x: number, stage: number) => Content} write  gives a number, or withholds it
 * @param {number} known  the last stage that the reader has been told
 */
export function opened(say, node, [first, last], write, known) {
  const classes = classesOf(say.graph, node);
  const { exps, heading } = exponentials(classes);
  const has = (/** @type {number} */ stage) => first <= stage && stage <= last;
  const stages = [LOGITS, EXPS, CHANCES, GRADIENT, GRADIENT];
  const kept = (/** @type {Content[]} */ cells) => cells.filter((_, i) => has(stages[i]));
  const chance = has(EXPS) && has(GRADIENT) ? "P" : "probability"; // all of the columns need the room
  const head = ["logit z", heading, chance, "truth", "P − truth"];
  const word = (/** @type {number} */ k) => classWord(say.graph.page, k);
  const isVocabulary = hasClassWords(say.graph.page) && classes.length > MOST_IN_ORDER;
  const listed = isVocabulary && known >= LOGITS ? classes.toSorted(likeliestFirst) : classes;
  const rows = table(["class", ...kept(head), ""], listed, ({ k, z, p, truth, place, marks }) => {
    const logit = say.graph.nodes[node].inputs[place];
    const style = `--share:${known < CHANCES ? 0 : p}`;
    const bar = make("span.bar", { style }, write(p, CHANCES));
    const slope = place >= 0 && write(say.graph.local({ node, place }), GRADIENT);
    const told = marks.filter((mark) => mark === "target" || known >= LOGITS);
    const cells = kept([write(z, LOGITS), write(exps[k], EXPS), bar, say.number(truth), slope]);
    const label = logit === undefined ? word(k) : say.link(logit, word(k));
    return [
      make("span.word", { title: word(k) }, label),
      ...cells,
      make("b.marks", told.join(", ")),
    ];
  });
  const wanted = classes.filter(({ truth }) => truth);
  const [ps, slopes] = [wanted.map(({ p }) => p), wanted.map(({ p, truth }) => -truth / p)];
  const shares = wanted.map(({ truth }) => (truth < 1 ? `${written(truth, say.digits)} · ` : ""));
  const cost = shares.map((factor, i) => `−${factor}log {${i}}`).join(" ");
  const [loss, names] = [say.graph.value(node), wanted.map(({ k }) => `P(${word(k)})`)];
  const numbers = known >= CHANCES && ps.every(Boolean) && say.working(cost, ps, slopes, loss);
  const adding = known >= EXPS && exps.length < 7 && say.sum(exps);
  return [
    classes[0].place < 0 &&
      note(`One logit stands against a fixed 0, so P(${word(1)}) = sigmoid(z).`),
    rows,
    has(SUM) && equation("Σ exp", adding, write(sum(exps), SUM)),
    has(LOSS) && equation(say.link(node), filled(cost, names, ""), numbers, write(loss, LOSS)),
  ];
}

/**
 * The forward pass through a cross-entropy: one stage of it, or all of them.
 * @param {Notation} say
 * @param {number} node
 * @param {number} [stage]
 * @returns {Speech}
 */
export function softmaxForward(say, node, stage) {
  const hasLogits = say.graph.nodes[node].inputs.every((input) => say.revealed.hasValue(input));
  const asked = stage ?? (hasLogits ? EXPS : LOGITS);
  /** @param {number} x @param {number} at */
  const write = (x, at) => (at < asked ? say.number(x) : say.answer(x));
  const working = opened(say, node, [LOGITS, stage ?? LOSS], write, say.asking ? asked - 1 : LOSS);
  const whole = [
    `Compute ${say.name(node)}`,
    "Softmax makes probabilities: P\u00a0= exp(z) / Σ\u00a0exp.",
  ];
  const [title, words] = stage ? STAGES[stage] : whole;
  return { title, text: [note(words), ...working] };
}

/** @param {Notation} say @param {number} node */
export function softmaxBackward(say, node) {
  /** @param {number} x @param {number} stage */
  const write = (x, stage) => (stage < GRADIENT ? say.number(x) : say.answer(x));
  const rule = make("p.math", say.derivative(node, "z"), " = probability − truth");
  return [rule, ...opened(say, node, [CHANCES, GRADIENT], write, LOSS).slice(0, 2)];
}
