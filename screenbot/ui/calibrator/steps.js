// Draw the steps beside the picture. `annotate(change)` applies `change` to the annotations and sends them.
import { $, element, entry, fill, remover, show } from "./rows.js";

const STEPS = ["play", "region", "phases", "score", "things", "keys", "fitness", "save"];
const png = (data) => element("img", { src: `data:image/png;base64,${data}`, alt: "" });
const same = (one, other) => String(one) === String(other);

function drawProgress({ problems, notes = {}, found, doubts, isRecording, isNew, timeline }) {
  const blocked = STEPS.slice(0, 3).findIndex((step) => problems[step]);
  const goesOn = blocked < 0 || timeline?.includes("playing") || (timeline && !isNew);
  const reached = isRecording ? 0 : goesOn ? STEPS.length : blocked;
  STEPS.forEach((step, number) => {
    const section = $(step);
    const waits = number > reached;
    section.inert = waits && (step !== "save" || isRecording);
    section.classList.toggle("waiting", section.inert);
    section.classList.toggle("done", !waits && !problems[step] && !doubts[step] && !isRecording);
    section.classList.toggle("doubted", step in doubts);
    const kinds = { problem: problems[step] && [problems[step]], note: [...(doubts[step] ?? []), ...(notes[step] ?? [])], hint: found[step] };
    const lines = Object.entries(kinds).flatMap(([kind, texts]) => [...new Set(texts ?? [])].map((text) => [kind, text]));
    const line = ([className, text]) => element("p", { className }, text);
    fill(section.querySelector(".messages"), waits || isRecording ? [] : lines, (each) => each, line);
  });
}

function drawBand({ timeline = [], frames }) {
  const pen = Object.assign($("band"), { width: frames }).getContext("2d");
  const colours = getComputedStyle(document.body);
  timeline.forEach((phase, index) => {
    pen.fillStyle = phase ? colours.getPropertyValue(`--${phase}`) : "#555";
    pen.fillRect(index, 0, 1, 1);
  });
}

function drawPhases({ marks, probes = [], keyFrames, endsAtZero }, annotate, goTo) {
  const jump = (text, index) => element("button", { onclick: () => goTo(index) }, text);
  fill($("key-frames"), Object.entries(keyFrames), (each) => each, ([phase, index]) => jump(`Saved picture: ${phase}`, index));
  const marked = Object.entries(marks.phases).flatMap(([phase, frames]) => frames.map((index) => [phase, index]));
  fill($("marked"), marked, (each) => each, ([phase, index]) => {
    const forget = () => annotate(({ phases }) => (phases[phase] = phases[phase].filter((each) => each !== index)));
    return element("span", {}, jump(`${phase} ${index}`, index), remover(forget, `${phase} ${index}`));
  });
  fill($("probes"), probes, (each) => each, ({ name, phase, kind, area, about, isChosen, picture }) => {
    const forget = () => annotate((marks) => (isChosen ? marks.rejected.push({ phase, kind, area }) : marks.removed.push(name)));
    const text = element("span", { title: name }, element("b", {}, phase), ` ${about}`);
    const row = element("div", {}, picture ? png(picture) : element("i"), text, remover(forget, `probe ${name}`));
    Object.assign(row.dataset, { probe: name, phase });
    return row;
  });
  $("ends-at-zero").checked = endsAtZero;
  $("restore").hidden = !marks.rejected.length && !marks.removed.length;
}

function drawScores({ marks }, annotate, goTo) {
  fill($("typed-scores"), Object.entries(marks.scores), (each) => each, ([index, text]) => {
    const jump = element("button", { onclick: () => goTo(index) }, `${text} on frame ${index}`);
    const forget = () => annotate(({ scores }) => delete scores[index]);
    return element("span", {}, jump, remover(forget, `the score on frame ${index}`));
  });
}

function drawThings({ marks, savedThings = [] }, annotate) {
  fill($("saved-things"), savedThings, (each) => each, ({ name, isPlayer, isOwn }) => {
    const forget = () => annotate((marks) => marks.removed.push(name));
    return element("span", {}, name + (isPlayer ? " (the player)" : ""), isOwn ? remover(forget, name) : "");
  });
  const items = ["things", "rays"].flatMap((kind) => marks[kind].map((each) => ({ ...each, kind })));
  fill($("tracked"), items, ({ kind, id, is_player }) => [kind, id, is_player], ({ kind, id, is_player }) => {
    const change = (fields) => annotate((marks) => Object.assign(marks[kind].find((each) => each.id === id) ?? {}, fields));
    const input = entry((name) => change({ name }));
    const remove = remover(() => annotate((marks) => (marks[kind] = marks[kind].filter((each) => each.id !== id))));
    const box = element("input", { type: "checkbox", onchange: () => change({ grows: box.checked }) });
    const update = ({ name, grows }) => {
      [input.ariaLabel, remove.ariaLabel, box.ariaLabel] = [`Name of ${name}`, `Remove ${name}`, `${name} grows`];
      box.checked = grows;
      show(input, name);
    };
    const traits = is_player ? ["the player,", element("label", { title: "Follow its head, as for a snake." }, box, "grows")] : [];
    return element("span", { update }, input, remove, ...traits);
  });
}

function drawKeys(state, annotate) {
  const change = (edit) => annotate((marks, { actions }) => (marks.actions = edit(marks.actions ?? actions)));
  const actions = state.actions ?? [];
  // A file may bind one key twice, so a row is known by its button and by its turn among those alike.
  const turnOf = (all, place) => all.slice(0, place).filter(([, bound]) => same(bound, all[place][1])).length;
  const items = actions.map(([name, button], place) => ({ name, button, turn: turnOf(actions, place) }));
  fill($("actions"), items, ({ button, turn }) => [button, turn], ({ button, turn }) => {
    const key = Array.isArray(button) ? `click ${button.join(" ")}` : button;
    const isOwn = (all, place) => same(all[place][1], button) && turnOf(all, place) === turn;
    const rename = (text) => change((all) => all.map((each, place) => (isOwn(all, place) ? [text, button] : each)));
    const forget = () => change((all) => all.filter((_, place) => !isOwn(all, place)));
    const input = entry(rename, { ariaLabel: `Name of ${key}` });
    return element("span", { update: ({ name }) => show(input, name) }, element("kbd", {}, key), input, remover(forget, key));
  });
  if (!$("add-key").length) {
    const keys = Object.values(state.keys).map((key) => new Option(key));
    $("add-key").append(new Option("Add a key", ""), new Option("mouse button", "mouse"), ...keys);
  }
  $("add-key").onchange = ({ target }) => {
    const key = target.value;
    target.value = "";
    change((all) => (all.some(([, bound]) => bound === key) ? all : [...all, [key, key]]));
  };
  $("reloads").hidden = state.isPage;
  for (const field of ["pointer", "reloadable"]) $(field).checked = state[field];
  for (const list of ["start", "restart"]) show($(list), state.marks[list] ?? state[list] ?? "");
}

function drawFitness({ fitness = [], learners = [], learner }, annotate) {
  fill($("learner"), learners, (each) => each, (name) => new Option(name));
  $("learner").value = learner;
  fill($("weights"), fitness, ({ name }) => name, ({ name, about }) => {
    const weigh = (text) => annotate((marks) => (marks.fitness[name] = Number(text)));
    const input = entry(weigh, { ariaLabel: `Weight of ${name}`, type: "number", step: "any" });
    return element("label", { title: about, update: ({ weight }) => show(input, weight) }, name, input);
  });
}

export function drawSteps(state, annotate, goTo) {
  const recorded = state.frames - Object.keys(state.keyFrames).length;
  $("title").textContent = state.name;
  $("base").textContent = state.extends ? `This changes the bundled game ${state.extends}.` : "";
  $("record").textContent = state.isRecording ? "Stop" : recorded ? "Record more" : "Record";
  $("recorded").textContent = recorded && !state.isRecording ? `${recorded} frames` : "";
  $("discard").hidden = state.isRecording || (!recorded && (state.isSaved || state.isNew));
  $("size").textContent = state.region ? `${state.region[2]} × ${state.region[3]}` : "";
  $("survival").ariaPressed = state.marks.score === "time" || (state.score === null && !state.problems.score);
  $("score-about").textContent = state.score ?? "";
  $("next").hidden = !state.isSaved;
  $("next").textContent = [`Saved in ${state.folder}. Next:`, ...state.commands].join("\n");
  for (const control of document.querySelectorAll("[data-tool], button[data-phase], #typed")) control.disabled = !state.frames;
  drawProgress(state);
  drawBand(state);
  for (const draw of [drawPhases, drawScores, drawThings, drawKeys, drawFitness]) draw(state, annotate, goTo);
}
