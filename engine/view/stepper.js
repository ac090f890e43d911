// Plays back the frames that Python computed. Nothing is calculated here but the view.
(() => {
  const PLAY_MS = 1400;
  const READABLE = 1; // pixels a point: a graph that would be smaller starts zoomed in

  // Zoom and pan, by moving the SVG's viewBox.
  function camera(stage, svg) {
    const { width, height } = svg.viewBox.baseVal;
    let x = width / 2, y = height / 2, chosen = null;
    const fitted = () => Math.min(stage.clientWidth / width, stage.clientHeight / height, 2.2);
    const scale = () => chosen ?? Math.max(fitted(), READABLE);
    const within = (centre, seen, size) =>
      seen >= size ? size / 2 : Math.min(Math.max(centre, seen / 2), size - seen / 2);

    function update() {
      if (!stage.clientWidth) return; // not on screen yet
      const w = stage.clientWidth / scale(), h = stage.clientHeight / scale();
      x = within(x, w, width);
      y = within(y, h, height);
      svg.setAttribute("viewBox", `${x - w / 2} ${y - h / 2} ${w} ${h}`);
    }
    function pan(dx, dy) {
      x -= dx / scale();
      y -= dy / scale();
      update();
    }
    // Move as little as will bring the element into view.
    function reveal(element) {
      const box = element.getBoundingClientRect(), view = stage.getBoundingClientRect();
      const shift = (low, high) => Math.max(low + 16, 0) || Math.min(high - 16, 0);
      pan(shift(view.left - box.left, view.right - box.right),
          shift(view.top - box.top, view.bottom - box.bottom));
    }
    function zoom(factor) {
      chosen = Math.min(Math.max(scale() * factor, fitted()), 5);
      update();
    }
    function fit() {
      chosen = fitted();
      update();
    }
    stage.style.height = `${height * 2.2}px`;
    return { update, pan, reveal, zoom, fit };
  }

  function upgrade(host) {
    const { frames, css, html } = JSON.parse(host.querySelector("script").textContent);
    const encoded = host.querySelector("img").src.split(",")[1];
    const bytes = Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0));

    // A shadow root keeps our ids and styles apart from the page's and from other steppers'.
    const holder = document.createElement("div");
    const root = holder.attachShadow({ mode: "open" });
    root.innerHTML = `<style>${css}</style>${html}`;
    host.firstElementChild.replaceWith(holder);
    host.dataset.lmSuppressShortcuts = "true"; // tells JupyterLab to leave our keys alone
    const $ = (id) => root.getElementById(id);
    const card = root.querySelector(".card"), stage = $("stage");
    stage.innerHTML = new TextDecoder().decode(bytes);
    const svg = stage.querySelector("svg");
    svg.insertAdjacentHTML("afterbegin", `<marker id="back" viewBox="0 0 10 10" refX="2" refY="5"
      markerWidth="4" markerHeight="4" orient="auto"><path d="M0 5L10 0V10z" fill="#1b1f24"/></marker>`);
    const view = camera(stage, svg);

    // The last two lines of a box are its data and its gradient.
    const boxes = new Map(frames.map(({ box }) => {
      const node = $(`n${box}`), [data, grad] = [...node.querySelectorAll("text")].slice(-2);
      return [box, { node, data, grad, value: data.textContent }];
    }));
    let step = 0, hidden = false, timer = null; // step 0 is the start, before any frame

    function setGrad({ grad }, [text, fill]) {
      grad.textContent = text;
      grad.previousElementSibling.setAttribute("fill", fill);
    }

    function paintGraph(frame) {
      const backward = Boolean(frame?.grad);
      for (const box of boxes.values()) setGrad(box, [backward ? "grad 0" : "", "#fff"]);
      frames.forEach(({ box: id, grad }, i) => {
        const box = boxes.get(id), done = i < step - hidden;
        if (!grad) {
          box.data.textContent = done ? box.value : "data ?";
          box.node.classList.toggle("waiting", i >= step);
        } else if (done) setGrad(box, grad);
      });
      if (hidden && backward) setGrad(boxes.get(frame.box), ["grad ?", "#fff"]);
      svg.classList.toggle("stepping", Boolean(frame));
      svg.classList.toggle("backward", backward);
      for (const old of svg.querySelectorAll(".active")) old.classList.remove("active", "current");
      if (!frame) return;
      for (const id of [...frame.edges, ...frame.others.map((i) => `n${i}`)]) $(id).classList.add("active");
      $(`n${frame.box}`).classList.add("active", "current");
    }

    function paintPanel(frame) {
      const make = (tag, ...parts) => {
        const element = document.createElement(tag);
        element.append(...parts); // as text, never as markup
        return element;
      };
      const { title, lines } = frame ?? {
        title: "Start",
        lines: [
          ["Only the leaves have values so far. Press Next, or →.", ""],
          ["Click a box to jump to it. Drag to pan; Ctrl and the wheel zoom.", ""],
        ],
      };
      $("panel").replaceChildren(make("h4", title), ...lines.map(([question, answer]) =>
        make("p", question, make("b", hidden && answer ? "?" : answer))));
    }

    function follow() {
      view.update();
      const frame = frames[Math.max(step - 1, 0)];
      // The box that changes comes last, so that it wins when they do not all fit.
      if (frame) for (const i of [...frame.others, frame.box]) view.reveal($(`n${i}`));
    }

    function show(to, hide = $("predict").checked) {
      step = Math.min(Math.max(to, 0), frames.length);
      hidden = hide && step > 0;
      const ended = step === frames.length && !hidden;
      paintGraph(frames[step - 1]);
      paintPanel(frames[step - 1]);
      $("slider").value = step;
      $("count").textContent = `${step} / ${frames.length}`;
      $("next").textContent = hidden ? "Reveal" : "Next";
      // Not `disabled`: that would drop the focus, and the arrow keys with it.
      $("next").ariaDisabled = ended;
      $("previous").ariaDisabled = step === 0;
      if (ended) pause();
      follow();
    }

    function next() {
      if (hidden) show(step, false);
      else if (step < frames.length) show(step + 1);
    }

    function pause() {
      clearInterval(timer);
      timer = null;
      $("play").textContent = "Play";
    }

    function play() {
      if (step === frames.length && !hidden) show(0);
      timer = setInterval(() => (host.isConnected ? next() : pause()), PLAY_MS);
      $("play").textContent = "Pause";
      next();
    }

    // Go to the next step that fills in this box: its value, then each share of its gradient.
    function jump(node) {
      const steps = frames.flatMap(({ box }, i) => (`n${box}` === node.id ? [i + 1] : []));
      if (steps.length) show(steps.find((s) => s > step) ?? steps[0]);
    }

    const byHand = (action) => (...args) => (pause(), action(...args));
    const previous = () => show(step - 1);
    $("slider").max = frames.length;
    $("slider").oninput = byHand(() => show($("slider").valueAsNumber));
    $("previous").onclick = byHand(previous);
    $("next").onclick = byHand(next);
    $("play").onclick = () => (timer ? pause() : play());
    $("predict").onchange = () => show(step);
    $("in").onclick = () => (view.zoom(1.3), follow());
    $("out").onclick = () => (view.zoom(1 / 1.3), follow());
    $("fit").onclick = view.fit;

    const keys = {
      ArrowLeft: previous,
      ArrowRight: next,
      Home: () => show(0),
      End: () => show(frames.length),
    };
    card.onkeydown = (event) => {
      if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      byHand(keys[event.key])();
    };

    let drag = null;
    stage.onpointerdown = ({ clientX: x, clientY: y, target, pointerId, button }) => {
      if (button !== 0) return;
      drag = { x, y, travelled: 0, node: target.closest(".node") };
      stage.setPointerCapture(pointerId);
    };
    stage.onpointermove = ({ clientX: x, clientY: y }) => {
      if (!drag) return;
      view.pan(x - drag.x, y - drag.y);
      drag = { ...drag, x, y, travelled: drag.travelled + Math.hypot(x - drag.x, y - drag.y) };
    };
    stage.onpointerup = () => {
      if (drag?.node && drag.travelled < 5) byHand(jump)(drag.node);
      card.focus({ preventScroll: true });
    };
    stage.onlostpointercapture = () => (drag = null);
    stage.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a plain wheel still scrolls the page
      event.preventDefault();
      view.zoom(Math.exp(-event.deltaY / 300));
    }, { passive: false });

    new ResizeObserver(follow).observe(stage);
    show(0);
  }

  for (const host of document.querySelectorAll(".gradwalk-stepper")) {
    if (host.querySelector("img") && host.querySelector("script")) upgrade(host);
  }
})();
