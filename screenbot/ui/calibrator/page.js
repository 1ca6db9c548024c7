// The server holds the annotations and derives the calibration. The page shows the result and sends changes.
import { ask, tell } from "./link.js";
import { boxBetween, onDrag, showFrame, showLive } from "./picture.js";
import { drawSteps } from "./steps.js";

const $ = (id) => document.getElementById(id);
const PROMPTS = {
  region: "Drag from one corner of the game to the opposite one. Take in the score.",
  score: "Drag a box round the score's line.",
  thing: "On a frame of play, click the player, and then each kind of thing that it must catch or dodge.",
  ray: "Drag from just ahead of the player to as far as it should see. A wider drag gives a wider ray.",
};

let state = await ask("state");
let tool = null;
let jobs = 0;

function prompt() {
  if (state.isRecording) {
    const where = state.isPage ? "here" : "in the game's own window";
    return `Play ${where}: start, use every key, score, lose, and start again. Then press Stop.`;
  }
  if (!state.frames) return "Press Record and play a short game.";
  if (tool) return PROMPTS[tool];
  if (state.isSaved) return "Saved. Press Finish, or go on marking.";
  return Object.values(state.problems)[0] ?? "Scrub through the frames to check what is read, then save.";
}

function say(text, isProblem = false) {
  $("prompt").textContent = text;
  $("prompt").classList.toggle("problem", isProblem);
}

async function busy(work) {
  document.body.ariaBusy = ++jobs > 0;
  try {
    await work();
  } catch (error) {
    drawSteps(state, annotate, goTo);
    say(error.message, true);
  } finally {
    document.body.ariaBusy = --jobs > 0;
  }
}

function drawTool() {
  for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  $("picture").classList.toggle("marking", tool !== null);
  say(prompt());
}

async function draw() {
  drawSteps(state, annotate, goTo);
  drawTool();
  $("playback").hidden = state.isRecording || !state.frames;
  $("scrubber").max = state.frames - 1;
  if (!$("playback").hidden) await showFrame($("scrubber").valueAsNumber, state.region);
}

function act(path, body) {
  return busy(async () => {
    state = await tell(path, body);
    await draw();
  });
}

function annotate(change) {
  return act("marks", () => {
    const marks = structuredClone(state.marks);
    change(marks, state);
    return marks;
  });
}

function goTo(index) {
  $("scrubber").value = index;
  $("typed").value = state.marks.scores[index] ?? "";
  busy(() => showFrame($("scrubber").valueAsNumber, state.region));
}

async function watch() {
  await showLive(state.isPage ? state.keys : {}).catch(() => {});
  // A recording also ends by itself, when it is full or the game is lost.
  await busy(async () => {
    try {
      await tell("stop");
    } finally {
      state = await ask("state");
      await draw();
    }
  });
}

function freeName(marks, stem) {
  const taken = [...marks.things, ...marks.rays].map((each) => each.name);
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = stem + number;
  return name;
}

onDrag((start, end) => {
  const [used, frame] = [tool, $("scrubber").valueAsNumber];
  if (used !== "thing") tool = null;
  annotate((marks, { hasPlayer }) => {
    const isPlayer = !hasPlayer && !marks.things.length;
    if (used === "thing") marks.things.push({ name: freeName(marks, isPlayer ? "player" : "thing"), frame, at: start });
    else if (used === "ray") marks.rays.push({ name: freeName(marks, "ray"), start, end });
    else marks[used] = boxBetween(start, end);
  });
});

for (const button of document.querySelectorAll("[data-tool]")) {
  button.onclick = () => {
    tool = tool === button.dataset.tool ? null : button.dataset.tool;
    drawTool();
  };
}

for (const button of document.querySelectorAll("[data-phase]")) {
  button.onclick = () => {
    const index = $("scrubber").valueAsNumber;
    annotate(({ phases }) => {
      for (const phase in phases) phases[phase] = phases[phase].filter((each) => each !== index);
      (phases[button.dataset.phase] ??= []).push(index);
    });
  };
}

$("record").onclick = async () => {
  tool = null;
  $("record").blur(); // Otherwise the space bar would press the button.
  await act(state.isRecording ? "stop" : "record");
  if (state.isRecording) watch();
};
$("scrubber").oninput = () => goTo($("scrubber").valueAsNumber);
$("survival").onclick = () => annotate((marks) => (marks.score = "time"));
$("typed").onchange = ({ target: { value } }) => {
  const frame = $("scrubber").valueAsNumber;
  annotate(({ scores }) => (value.trim() ? (scores[frame] = value.trim()) : delete scores[frame]));
};
$("write").onclick = () => {
  tool = null;
  act("save");
};
$("finish").onclick = async () => {
  if (!state.isSaved && !confirm("Finish without saving?")) return;
  await tell("finish").catch(() => {}); // The server may be gone before it has answered.
  document.querySelectorAll("#playback, section").forEach((part) => (part.inert = part.id !== "save"));
  say("Finished. You may close this page.");
};

document.title = `${state.name} · screenbot calibrate`;
await busy(draw);
if (state.isRecording) watch();
