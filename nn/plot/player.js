// Turns the still picture of an animation's last frame into a player.
for (const host of document.querySelectorAll(".gradwalk-player")) {
  const data = host.querySelector("script"), image = host.querySelector("img");
  if (!data || host.querySelector("input")) continue;
  const { earlier, ms } = JSON.parse(data.textContent), frames = [...earlier, image.src];
  const last = frames.length - 1;

  host.dataset.lmSuppressShortcuts = "true"; // tells JupyterLab to leave the arrow keys alone
  host.insertAdjacentHTML("beforeend", `<div style="display:flex;gap:8px;max-width:990px">
    <button style="min-width:68px">Play</button>
    <input type="range" aria-label="Frame" max="${last}" value="${last}" style="flex:1"></div>`);
  const button = host.querySelector("button"), slider = host.querySelector("input");
  let timer = null;

  const show = (i) => {
    slider.value = i;
    image.src = frames[i];
    if (i === last) pause();
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    if (slider.valueAsNumber === last) show(0);
    timer = setInterval(() => show(slider.valueAsNumber + 1), ms);
    button.textContent = "Pause";
  };
  button.onclick = () => (timer ? pause() : play());
  slider.oninput = () => (pause(), show(slider.valueAsNumber));
}
