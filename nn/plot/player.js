// Turns the still picture of an animation's last frame into a player.
for (const host of document.querySelectorAll(".gradwalk-player")) {
  const data = host.querySelector("script"), image = host.querySelector("img");
  if (!data || !image || host.querySelector("input")) continue;
  /** @type {{earlier: string[], ms: number}} */
  const { earlier, ms } = JSON.parse(data.text);
  const frames = [...earlier, image.src], last = frames.length - 1;

  // The picture's three panels stand side by side or, on a phone, one below another.
  const size = "width:min(330px, 100%);aspect-ratio:110/117";
  const third = (x = 0) => `<div style="${size};background:var(--frame) ${x}% 0/300%"></div>`;
  host.insertAdjacentHTML("beforeend", `<div style="display:flex;flex-wrap:wrap">${third(50)}${third(100)}</div>`);
  const panels = /** @type {HTMLElement} */ (host.lastElementChild);
  image.style.cssText = `${size};object-fit:cover;object-position:0;margin:0`;
  panels.prepend(image);

  const followTheme = () => {
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
    pen.fillStyle = getComputedStyle(host).color; // in whatever form the host writes it
    pen.fillRect(0, 0, 1, 1);
    const dark = pen.getImageData(0, 0, 1, 1).data[1] > 127;
    panels.style.filter = dark ? "invert(0.93) hue-rotate(180deg)" : "";
  };
  followTheme();
  host.addEventListener("pointerenter", followTheme);

  host.insertAdjacentHTML("afterbegin", `<div style="display:flex;gap:8px;max-width:990px">
    <button style="min-width:68px">Play</button>
    <input type="range" aria-label="Frame" max="${last}" value="${last}" style="flex:1"></div>`);
  const button = /** @type {HTMLButtonElement} */ (host.querySelector("button"));
  const slider = /** @type {HTMLInputElement} */ (host.querySelector("input"));
  let timer = 0;

  const pause = () => {
    clearInterval(timer);
    timer = 0;
    button.textContent = "Play";
  };
  /** @param {number} frame */
  const show = (frame) => {
    slider.valueAsNumber = frame; // the slider keeps it within range
    image.src = frames[slider.valueAsNumber];
    panels.style.setProperty("--frame", `url(${image.src})`);
    if (slider.valueAsNumber === last) pause();
  };
  show(last);
  const play = () => {
    if (slider.valueAsNumber === last) show(0);
    timer = setInterval(() => show(slider.valueAsNumber + 1), ms);
    button.textContent = "Pause";
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const now = slider.valueAsNumber;
    const frame = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: last }[event.key];
    if (frame === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation(); // or JupyterLab would move to another cell
    pause();
    show(frame);
  };

  button.onclick = () => (timer ? pause() : play());
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  image.tabIndex = -1; // so that the keys also work after a click on the picture
  for (const part of [image, button, slider]) part.onkeydown = onKey;
}
