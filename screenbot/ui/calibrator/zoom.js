// Scale the picture, and scroll it within the stage.
import { $ } from "./rows.js";

const MARGIN = 28; // This leaves room round the game for labels and scrollbars, in the screen's pixels.
const STEP = 1.5;
const MOST_ZOOM = 16;
const [stage, picture] = ["stage", "picture"].map($);

// This is the picture's size in its own pixels. An image element has none while its next picture loads.
export let size = null;
export let zoom = 1;
let fitting = "game"; // It is "game" or "page", or null once the user has chosen a zoom.
let game = null;

function zoomTo(wanted, [x, y]) {
  zoom = wanted;
  picture.style.width = `${size[0] * zoom}px`;
  picture.style.height = `${size[1] * zoom}px`;
  picture.style.setProperty("--zoom", zoom);
  picture.classList.toggle("enlarged", zoom >= 2);
  stage.scrollTo(x * zoom - stage.clientWidth / 2, y * zoom - stage.clientHeight / 2);
  picture.dispatchEvent(new Event("zoom"));
}

function zoomThatFits([width, height], margin) {
  return Math.min((stage.offsetWidth - 2 * margin) / width, (stage.offsetHeight - 2 * margin) / height, MOST_ZOOM);
}

function refit() {
  if (!size || !fitting) return;
  const [x, y, width, height] = (fitting === "game" && game) || [0, 0, ...size];
  zoomTo(Math.max(zoomThatFits([width, height], MARGIN), zoomThatFits(size, 1)), [x + width / 2, y + height / 2]);
}

function zoomBy(factor) {
  if (!size) return;
  const [view, shown] = [stage, picture].map((each) => each.getBoundingClientRect());
  const middle = [view.x + stage.clientWidth / 2 - shown.x, view.y + stage.clientHeight / 2 - shown.y];
  const wanted = Math.min(Math.max(zoom * factor, zoomThatFits(size, 1)), MOST_ZOOM);
  fitting = null;
  zoomTo(wanted, middle.map((each) => each / zoom));
}

export function fit(what) {
  fitting = what;
  refit();
}

// These two leave the view where the user has scrolled it, unless their value has changed.
export function setSize(next) {
  if (String(next) === String(size)) return;
  size = next;
  refit();
}

export function setGame(box) {
  if (String(box) === String(game)) return;
  game = box;
  refit();
}

new ResizeObserver(refit).observe(stage, { box: "border-box" });
$("zoom-in").onclick = () => zoomBy(STEP);
$("zoom-out").onclick = () => zoomBy(1 / STEP);
$("fit-page").onclick = () => fit("page");
