// Draw the steps beside the picture. `annotate(change)` applies `change` to the annotations and sends them.
const $ = (id) => document.getElementById(id);
const STEPS = ["play", "region", "phases", "score", "things", "keys", "fitness", "save"];

function element(kind, properties, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

function entry(ariaLabel, value, changed, properties = {}) {
  const onchange = (event) => changed(event.target.value.trim());
  return element("input", { ariaLabel, value, onchange, spellcheck: false, ...properties });
}

function remover(what, onclick) {
  return element("button", { ariaLabel: `Remove ${what}`, onclick }, "×");
}

// Replace the rows of a list, and keep the focus and text of the input that the user is editing.
function fill(id, rows) {
  const typing = document.activeElement;
  const wasInside = $(id).contains(typing) && typing.matches("input");
  $(id).replaceChildren(...rows);
  const again = wasInside && [...$(id).querySelectorAll("input")].find((each) => each.ariaLabel === typing.ariaLabel);
  if (again) Object.assign(again, { value: typing.value }).focus();
}

function drawProgress({ problems, notes = {}, isRecording, timeline }) {
  const blocked = STEPS.slice(0, 3).findIndex((step) => problems[step]);
  const reached = isRecording ? 0 : blocked < 0 || timeline?.includes("playing") ? STEPS.length : blocked;
  STEPS.forEach((step, number) => {
    const section = $(step);
    section.inert = number > reached;
    section.classList.toggle("waiting", section.inert);
    section.classList.toggle("done", !section.inert && !problems[step] && !isRecording);
    section.querySelectorAll(".note, .problem").forEach((old) => old.remove());
    if (section.inert || isRecording) return;
    if (problems[step]) section.append(element("p", { className: "problem" }, problems[step]));
    for (const note of notes[step] ?? []) section.append(element("p", { className: "note" }, note));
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

function phaseRows({ marks }, annotate, goTo) {
  return Object.entries(marks.phases).flatMap(([phase, frames]) =>
    frames.map((index) => {
      const name = `${phase} ${index}`;
      const forget = () => annotate((marks) => (marks.phases[phase] = marks.phases[phase].filter((i) => i !== index)));
      return element("span", {}, element("button", { onclick: () => goTo(index) }, name), remover(name, forget));
    }),
  );
}

function glyphRows({ glyphs = [] }, annotate) {
  return glyphs.map(({ id, character, png }, place) => {
    const correct = (text) => annotate((marks) => (marks.glyphs[id] = text));
    const picture = element("img", { src: `data:image/png;base64,${png}`, alt: "" });
    return element("label", {}, picture, entry(`Glyph ${place + 1}`, character, correct, { maxLength: 1 }));
  });
}

const TRAITS = { grows: "Follow its head, as for a snake.", chased: "Start from a bot that goes for it." };

function trackedRows({ marks, hasPlayer, isNew }, annotate) {
  return ["things", "rays"].flatMap((kind) =>
    marks[kind].map(({ name, ...traits }, place) => {
      const rename = (text) => annotate((marks) => (marks[kind].find((each) => each.name === name).name = text));
      const forget = () => annotate((marks) => (marks[kind] = marks[kind].filter((each) => each.name !== name)));
      const row = element("span", {}, entry(`Name of ${name}`, name, rename), remover(name, forget));
      const trait = kind === "things" && (place || hasPlayer ? isNew && "chased" : "grows");
      if (trait) {
        const onchange = ({ target: { checked } }) => annotate((marks) => (marks.things[place][trait] = checked));
        const box = element("input", { type: "checkbox", ariaLabel: `${name} ${trait}`, checked: traits[trait], onchange });
        row.append(element("label", { title: TRAITS[trait] }, box, trait));
      }
      return row;
    }),
  );
}

function drawKeys(state, annotate) {
  const change = (edit) => annotate((marks, { actions }) => (marks.actions = Object.fromEntries(edit(actions))));
  const rows = (state.actions ?? []).map(([name, button]) => {
    const key = Array.isArray(button) ? `click ${button.join(" ")}` : button;
    const rename = (text) => change((all) => all.map(([old, bound]) => [old === name ? text : old, bound]));
    const forget = () => change((all) => all.filter(([each]) => each !== name));
    return element("span", {}, element("kbd", {}, key), entry(`Name of ${key}`, name, rename), remover(key, forget));
  });
  fill("actions", rows);
  $("add-key").replaceChildren(new Option("Add a key", ""), ...Object.values(state.keys).map((key) => new Option(key)));
  $("add-key").onchange = ({ target: { value } }) => change((all) => [...all, [value, value]]);
  $("reloads").hidden = state.isPage;
  $("reloadable").checked = state.reloadable;
  $("reloadable").onchange = ({ target: { checked } }) => annotate((marks) => (marks.reloadable = checked));
  for (const list of ["start", "restart"]) {
    if (document.activeElement !== $(list)) $(list).value = state.marks[list] ?? state[list] ?? "";
    $(list).onchange = ({ target: { value } }) => annotate((marks) => (marks[list] = value));
  }
}

function weightRows({ fitness = [] }, annotate) {
  return fitness.map(({ name, weight, about }) => {
    const weigh = (text) =>
      annotate((marks, state) => {
        const weights = Object.fromEntries(state.fitness.map((each) => [each.name, each.weight]));
        marks.fitness = { ...weights, [name]: Number(text) };
      });
    return element("label", { title: about }, name, entry(`Weight of ${name}`, weight, weigh, { type: "number", step: "any" }));
  });
}

export function drawSteps(state, annotate, goTo) {
  $("title").textContent = state.name;
  $("record").textContent = state.isRecording ? "Stop" : state.frames ? "Record more" : "Record";
  $("recorded").textContent = state.frames && !state.isRecording ? `${state.frames} frames` : "";
  $("size").textContent = state.region ? `${state.region[2]} × ${state.region[3]}` : "";
  $("survival").ariaPressed = state.marks.score === "time";
  $("next").hidden = !state.isSaved;
  $("next").textContent = [`Saved in ${state.folder}. Next:`, ...state.commands].join("\n");
  drawProgress(state);
  drawBand(state);
  fill("marked", phaseRows(state, annotate, goTo));
  fill("glyphs", glyphRows(state, annotate));
  fill("tracked", trackedRows(state, annotate));
  drawKeys(state, annotate);
  fill("weights", weightRows(state, annotate));
}
