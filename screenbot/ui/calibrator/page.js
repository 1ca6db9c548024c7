// The server holds the annotations and derives the calibration. The page shows the result and sends changes.
import { ask, inTurn, tell } from "./link.js";
import { boxBetween, onDrag, showFrame, showLive } from "./picture.js";
import { $, show } from "./rows.js";
import { drawSteps } from "./steps.js";
import { fit, setGame } from "./zoom.js";

const CONFLICT = 409;
const PROMPTS = {
  region: "Drag from one corner of the game to the opposite one. Take in the score.",
  score: "Drag a box round the score's line.",
  player: "On a frame of play, click the player.",
  thing: "Click one of each kind of thing that the player must catch or dodge.",
  ray: "Drag from just ahead of the player to as far as it should see. A wider drag gives a wider ray.",
};

let state = await ask("state");
let tool = null;
let jobs = 0;
let requests = 0;
let refusal = null;
let watching = null;
let isSwitching = false;
let typedFrame = null;

const frame = () => $("scrubber").valueAsNumber;
const hasPlayer = (marks, { savedThings = [] }) => marks.things.some((each) => each.is_player) || savedThings.some((each) => each.isPlayer);

function prompt() {
  if (state.isRecording) {
    const where = state.isPage ? "here" : "in the game's own window";
    return `Play ${where}: start, use every key, score, lose, and start again. Then press Stop.`;
  }
  if (tool) return PROMPTS[tool === "thing" && !hasPlayer(state.marks, state) ? "player" : tool];
  if (!state.frames) return state.isNew ? "Press Record and play a short game." : "Change what is listed, or press Record to see it on the game.";
  const doubt = Object.values(state.doubts).flat()[0];
  const usual = state.isSaved ? "This is the saved calibration. Correct it, or press Finish." : "Move through the frames to check what is read, then save.";
  return Object.values(state.problems)[0] ?? doubt ?? usual;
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
    say(error.message, true);
  } finally {
    document.body.ariaBusy = --jobs > 0;
  }
}

function drawTool() {
  for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  $("picture").classList.toggle("marking", tool !== null);
  say(refusal ?? prompt(), refusal !== null);
}

async function draw() {
  drawSteps(state, annotate, goTo);
  drawTool();
  setGame(state.frames ? (state.region ?? state.proposedRegion) : null);
  $("playback").hidden = state.isRecording || !state.frames;
  $("picture").hidden ||= !state.isRecording && !state.frames;
  $("scrubber").max = Math.max(0, state.frames - 1);
  if (!$("playback").hidden) await drawFrame();
}

function drawFrame() {
  show($("typed"), state.marks.scores[frame()] ?? "");
  return showFrame(frame(), state);
}

// Only the last of several requests is drawn, as an earlier answer would undo what was entered since.
function request(send) {
  if (!requests++) refusal = null;
  return busy(async () => {
    await inTurn(async () => {
      try {
        state = await send();
      } catch (error) {
        refusal = error.message;
        state = await ask("state").catch(() => state);
      }
    });
    if (!--requests) await draw();
  });
}

function act(path) {
  tool = null;
  return request(() => tell(path));
}

function annotate(change) {
  return request(async () => {
    for (;;) {
      const marks = structuredClone(state.marks);
      change(marks, state);
      try {
        return await tell(`marks/${state.revision}`, marks);
      } catch (error) {
        if (error.status !== CONFLICT) throw error;
        state = await ask("state"); // Another tab has changed the marks, so this change is applied to those.
      }
    }
  });
}

function goTo(index) {
  $("scrubber").value = index;
  busy(drawFrame);
}

// There is only one live view at a time, as each passes every key on to the game.
function watch() {
  fit("page"); // The game may need a click outside its region.
  watching ??= (async () => {
    await showLive(state.isPage ? state.keys : {}).catch(() => {});
    fit("game");
    await act("stop"); // A recording also ends by itself, when it is full or the game is lost.
    watching = null;
  })();
}

async function record() {
  await watching; // The last live view would stop this recording as it ends.
  await act("record");
  if (state.isRecording) watch();
}

function newRow(marks, stem) {
  const rows = [...marks.things, ...marks.rays];
  const taken = [...rows.map((each) => each.name), ...(state.savedNames ?? [])];
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = stem + number;
  return { name, id: state.revision + 1 + Math.max(0, ...rows.map((each) => each.id - state.revision)) };
}

onDrag((start, end) => {
  const [used, index] = [tool, frame()];
  if (used !== "thing") tool = null;
  if (used === "region") fit("game");
  annotate((marks, state) => {
    const is_player = !hasPlayer(marks, state);
    if (used === "thing") marks.things.push({ ...newRow(marks, is_player ? "player" : "thing"), frame: index, at: start, is_player });
    else if (used === "ray") marks.rays.push({ ...newRow(marks, "ray"), start, end });
    else marks[used] = boxBetween(start, end);
  });
});

for (const button of document.querySelectorAll("[data-tool]")) {
  button.onclick = () => {
    if (tool === "region") fit("game");
    tool = tool === button.dataset.tool ? null : button.dataset.tool;
    if (tool === "region") fit("page");
    refusal = null;
    drawTool();
  };
}

for (const button of document.querySelectorAll("button[data-phase]")) {
  button.onclick = () => {
    const index = frame();
    annotate(({ phases }) => {
      for (const phase in phases) phases[phase] = phases[phase].filter((each) => each !== index);
      (phases[button.dataset.phase] ??= []).push(index);
    });
  };
}

for (const input of document.querySelectorAll("[data-field]")) {
  input.onchange = () => {
    const value = input.type === "checkbox" ? input.checked : input.value;
    annotate((marks) => (marks[input.dataset.field] = value));
  };
}

$("record").onclick = async ({ detail: clicks }) => {
  $("record").blur(); // Otherwise the space bar would press the button.
  if (clicks > 1 || isSwitching) return; // A double click counts once.
  isSwitching = true;
  await (state.isRecording ? act("stop") : record());
  isSwitching = false;
};
$("fit-game").onclick = async () => {
  if (state.isRecording) await request(() => ask("state")); // The page's canvas is known only once it has loaded.
  fit("game");
};
$("discard").onclick = () => confirm("Delete the recordings, and the marks that are not saved?") && act("discard");
$("scrubber").oninput = () => goTo(frame());
$("restore").onclick = () => annotate((marks) => Object.assign(marks, { rejected: [], removed: [] }));
$("survival").onclick = () => annotate((marks) => (marks.score = "time"));
// A click on the slider chooses another frame before the entry reports its change.
$("typed").oninput = () => (typedFrame = frame());
$("typed").onchange = ({ target }) => {
  const [index, text] = [typedFrame, target.value.trim()];
  annotate(({ scores }) => (text ? (scores[index] = text) : delete scores[index]));
};
$("write").onclick = () => act("save");
$("finish").onclick = async () => {
  await inTurn(() => {});
  if (!state.isSaved && !confirm("Finish without saving? The marks are kept for next time.")) return;
  await tell("finish").catch(() => {}); // The server may be gone before it has answered.
  document.querySelectorAll("#playback, section").forEach((part) => (part.inert = part.id !== "save"));
  document.onvisibilitychange = null;
  say("Finished. You may close this page.");
};
document.onvisibilitychange = () => document.hidden || state.isRecording || request(() => ask("state"));
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => tell("stay").catch(() => {}), { once: true });

const [doubted] = Object.keys(state.doubts);
document.title = `${state.name} · screenbot calibrate`;
$("scrubber").max = Math.max(0, state.frames - 1);
$("scrubber").value = state.keyFrames[doubted === "phases" ? "over" : "playing"] ?? state.marks.phases.playing?.[0] ?? 0;
await busy(draw);
$(doubted)?.scrollIntoView({ block: "center" });
if (state.isRecording) watch();
