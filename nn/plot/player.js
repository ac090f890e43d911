// Turns the still picture of an animation's last frame into a player.
for (const host of document.querySelectorAll(".gradwalk-player")) {
  const data = host.querySelector("script"), image = host.querySelector("img");
  if (!data || !image || host.querySelector("input")) continue;
  /** @type {{earlier: string[], ms: number}} */
  const { earlier, ms } = JSON.parse(data.text);
  const frames = [...earlier, image.src], last = frames.length - 1;

  host.insertAdjacentHTML("beforeend", `<div style="display:flex;gap:8px;max-width:990px">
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
    if (slider.valueAsNumber === last) pause();
  };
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
