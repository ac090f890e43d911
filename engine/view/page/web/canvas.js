// What the charts share.

/**
 * Clear a canvas, as sharp as the screen is.
 * @param {HTMLCanvasElement} canvas
 */
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { color, fontFamily } = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = pen.fillStyle = color;
  pen.font = `12px ${fontFamily}`;
  pen.lineJoin = pen.lineCap = "round";
  pen.lineWidth = 2;
  return { pen, width, height };
}

/**
 * The least and the greatest, drawn apart by a share of their distance.
 * @param {number[]} numbers
 * @param {number} margin
 */
export function span(numbers, margin) {
  const low = numbers.reduce((a, b) => Math.min(a, b));
  const high = numbers.reduce((a, b) => Math.max(a, b));
  const extra = (high - low) * margin || Number(high === low);
  return [low - extra, high + extra];
}
