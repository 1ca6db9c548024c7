// Show the live game while recording, and otherwise a recorded frame with the sensors' overlays.
import { placeLabels } from "./labels.js";
import { ask, inTurn, tell } from "./link.js";
import { $ } from "./rows.js";
import { setSize, size } from "./zoom.js";

const [picture, image, overlay] = ["picture", "frame", "overlay"].map($);

function shape(kind, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", kind);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export function boxBetween([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1) || 1, Math.abs(y2 - y1) || 1];
}

function outline(corners, stroke) {
  const [x, y, width, height] = boxBetween(...corners);
  return shape("rect", { x, y, width, height, stroke });
}

function pointOf(event) {
  const box = picture.getBoundingClientRect();
  const within = (share, pixels) => Math.min(Math.max(Math.round(share * pixels), 0), pixels);
  return [
    within((event.clientX - box.left) / box.width, size[0]),
    within((event.clientY - box.top) / box.height, size[1]),
  ];
}

async function load(path) {
  const response = await fetch(path);
  if (response.status !== 200) return response.ok;
  const [shown, next] = [image.src, new Image()];
  next.src = URL.createObjectURL(await response.blob());
  await next.decode().catch(() => {}); // A browser that is short of memory decodes it later.
  image.src = next.src;
  URL.revokeObjectURL(shown);
  picture.hidden = false;
  setSize([next.naturalWidth, next.naturalHeight]);
  overlay.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  return true;
}

// Labels keep their size on the screen, so each zoom needs other places for them.
let arrangeLabels = () => {};
picture.addEventListener("zoom", () => arrangeLabels());

function drawReading({ marks, values, phase, score, probesOn }, index, state) {
  const { region, probes = [] } = state;
  const scoreArea = state.scoreArea ?? (Array.isArray(state.marks.score) ? state.marks.score : null);
  const labels = [];
  overlay.replaceChildren();
  if (region) {
    const [x, y, width, height] = region;
    const all = `M0 0H${size[0]}V${size[1]}H0Z`;
    overlay.append(shape("path", { class: "outside", d: `${all}M${x} ${y}h${width}v${height}h${-width}Z` }));
  }
  for (const { name, phase, area: [x, y, width, height] } of probes) {
    const on = probesOn.includes(name) ? "on" : "off";
    overlay.append(shape("rect", { x, y, width, height, class: `probe ${on}`, "data-phase": phase, "data-probe": name }));
    if (width < region[2]) labels.push({ text: shape("text", { class: on }, phase), box: [x, y, width, height] });
  }
  for (const row of $("probes").children) row.classList.toggle("on", probesOn.includes(row.dataset.probe));
  for (const { shape: kind, points, colour, label } of marks) {
    const stroke = `rgb(${colour})`;
    overlay.append(kind === "box" ? outline(points, stroke) : shape("polyline", { points, stroke }));
    if (label) labels.push({ text: shape("text", {}, label), box: boxBetween(points[0], points.at(-1)) });
  }
  overlay.append(...labels.map(({ text }) => text));
  arrangeLabels = () => placeLabels(labels, scoreArea);
  arrangeLabels();
  $("reading").textContent = [`Frame ${index}`, phase, score != null && `score ${score}`].filter(Boolean).join(" · ");
  const written = values.map(([name, value]) => `${name} ${value === null ? "–" : Math.round(value * 10) / 10}`);
  $("values").replaceChildren(...written.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
}

// Frames that are scrubbed past while one loads are skipped.
let wanted = null;
let showing = null;
export function showFrame(index, state) {
  wanted = { index, state };
  showing ??= (async () => {
    try {
      for (let shown; shown !== wanted; ) {
        shown = wanted;
        const [reading] = await Promise.all([ask(`readings/${shown.index}`), load(`pictures/${shown.index}`)]);
        drawReading(reading, shown.index, shown.state);
      }
    } finally {
      showing = null;
    }
  })();
  return showing;
}

// Show the game until the recording ends, and pass keys and the mouse on to it.
export async function showLive(keys) {
  const listening = new AbortController();
  const on = (target, type, handler) => target.addEventListener(type, handler, { signal: listening.signal });
  const held = new Set();
  const send = (change, button) => inTurn(() => tell("input", { change, button })).catch(() => {});
  const onKey = (event) => {
    // A letter is named by the character that it types on any layout, as that is how the bot presses it.
    const name = Object.values(keys).find((each) => each === event.key.toLowerCase()) ?? keys[event.code];
    if (!name || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.type === "keyup") held.delete(name);
    else held.add(name);
    send(event.type === "keyup" ? "up" : event.repeat ? "repeat" : "down", name);
  };
  on(window, "keydown", onKey);
  on(window, "keyup", onKey);
  on(window, "blur", () => held.forEach((name) => held.delete(name) && send("up", name)));
  on(picture, "pointerdown", (event) => {
    picture.setPointerCapture(event.pointerId);
    send("down", pointOf(event));
  });
  on(picture, "pointerup", (event) => send("up", pointOf(event)));
  // The pointer's place is sent once for each picture, so that moves never queue up before the keys.
  let moved = null;
  on(picture, "pointermove", (event) => (moved = pointOf(event)));
  overlay.replaceChildren();
  try {
    while (await load("live")) {
      picture.classList.add("live");
      if (moved) send("move", moved);
      moved = null;
    }
  } finally {
    listening.abort();
    picture.classList.remove("live");
  }
}

// Call `done` with the two ends of each drag. For a click, both are the same point.
export function onDrag(done) {
  picture.addEventListener("pointerdown", (event) => {
    if (!picture.classList.contains("marking") || event.button) return;
    const start = pointOf(event);
    let band = null;
    picture.setPointerCapture(event.pointerId);
    picture.onpointermove = (moved) => {
      band?.remove();
      overlay.append((band = outline([start, pointOf(moved)], "#ff00c8")));
    };
    picture.onpointerup = (lifted) => {
      picture.onpointermove = picture.onpointerup = null;
      band?.remove();
      done(start, pointOf(lifted));
    };
  });
}
