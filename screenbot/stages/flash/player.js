// Plays a Flash file in Ruffle, with the hooks that make it quick on the stepped stage.

// Sound is disabled, as Ruffle paces a game by the sound card's clock and waits for a click to start it.
window.AudioContext = window.webkitAudioContext = undefined;

const RUFFLE_SETTINGS = {
  preferredRenderer: "canvas", // WebGL is very slow without a GPU.
  autoplay: "on",
  unmuteOverlay: "hidden",
  splashScreen: false,
  contextMenu: "off",
  showSwfDownload: false,
  allowNetworking: "none",
  allowScriptAccess: false,
  openUrlMode: "deny",
};
const RESTARTS_PER_LOAD = 100; // Ruffle leaks memory.
// An area that is thinned this much is painted small. Bitmaps give the same samples, and shapes get softer edges.
const REDUCED_FROM_STEP = 4;

function playMovie(url) {
  const movie = fetch(url).then((response) => response.arrayBuffer());
  let player = null;
  let restarts = 0;

  async function start() {
    const data = await movie;
    player?.remove();
    player = document.body.appendChild(window.RufflePlayer.newest().createPlayer());
    await player.ruffle().load({ ...RUFFLE_SETTINGS, data });
    if (window.screenbot) window.screenbotPaint = deferPainting(player.shadowRoot.querySelector("canvas"));
  }

  if (window.screenbot) window.DOMMatrix = PlainMatrix;
  window.screenbotLoaded = start();
  // A new player starts a new game without the browser compiling Ruffle again.
  window.screenbotRestart = () => ++restarts <= RESTARTS_PER_LOAD && Boolean((window.screenbotLoaded = start()));
}

// Ruffle makes a matrix for every shape on every frame. The canvas takes six plain numbers as well,
// and they cost a tenth of a frame less.
const RealMatrix = DOMMatrix;
class PlainMatrix {
  constructor(numbers = [1, 0, 0, 1, 0, 0]) {
    [this.a, this.b, this.c, this.d, this.e, this.f] = numbers;
  }

  inverse() {
    return RealMatrix.fromMatrix(this).inverse();
  }
}

// Ruffle redraws each frame completely, so only what is captured need be painted. This records the latest
// frame's drawing calls, gives the canvas a way to paint a part, and returns a function that paints it all.
function deferPainting(canvas) {
  const context = canvas.getContext("2d");
  const [SET, CALL, PLACE] = [0, 1, 2];
  const sheets = new Map();
  const saved = [];
  let settings = new Map();
  let calls = [];
  let isPainted = false;

  function record(kind, name, given) {
    isPainted = false;
    calls.push({ kind, name, given });
  }

  // Ruffle sets the same colour and filter for one shape after another, and each would be parsed again.
  function change(name, given) {
    if (settings.get(name) !== given) record(SET, name, given);
    settings.set(name, given);
  }

  const members = Object.getOwnPropertyDescriptors(CanvasRenderingContext2D.prototype);
  for (const [name, { value, get, set }] of Object.entries(members)) {
    if (set) Object.defineProperty(context, name, { get, set: (given) => change(name, given) });
    else if (typeof value === "function" && !/^(constructor|create|get|is|measure)/.test(name)) {
      context[name] = (...given) => record(CALL, name, given);
    }
  }
  context.setTransform = (...given) => record(PLACE, "", given);
  context.resetTransform = () => context.setTransform(1, 0, 0, 1, 0, 0);
  context.save = () => (saved.push(new Map(settings)), record(CALL, "save", []));
  context.restore = () => ((settings = saved.pop() ?? settings), record(CALL, "restore", []));
  context.fillRect = (...box) => {
    // A frame begins by filling everything with a colour that replaces what was there.
    if (box[2] === canvas.width && box[3] === canvas.height && settings.get("globalCompositeOperation") === "copy") {
      calls = [];
      context.resetTransform();
      for (const [name, given] of settings) record(SET, name, given);
    }
    record(CALL, "fillRect", box);
  };

  // Paints the frame from `left` and `top` on, reduced by `zoom`, and returns the picture.
  function paint(left, top, width, height, zoom) {
    const key = `${width} ${height}`;
    if (!sheets.has(key)) sheets.set(key, new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }));
    const sheet = sheets.get(key);
    sheet.reset();
    for (const { kind, name, given } of calls) {
      if (kind === SET) sheet[name] = given;
      else if (kind === CALL) sheet[name](...given);
      else {
        const [a, b, c, d, e, f] = given;
        sheet.setTransform(a * zoom, b * zoom, c * zoom, d * zoom, (e - left) * zoom, (f - top) * zoom);
      }
    }
    return sheet.canvas;
  }

  // Returns a picture and a box in it, which stand for this box of the canvas when it is thinned to `columns` by `rows`.
  canvas.screenbotPart = ([x, y, width, height], columns, rows) => {
    const step = width / columns;
    if (step >= REDUCED_FROM_STEP && step === height / rows) return [paint(x, y, columns, rows, 1 / step), 0, 0, columns, rows];
    const [left, top] = [Math.floor(x), Math.floor(y)];
    return [paint(left, top, Math.ceil(width) + 1, Math.ceil(height) + 1, 1), x - left, y - top, width, height];
  };

  return () => {
    if (isPainted || !calls.length) return;
    isPainted = true;
    members.clearRect.value.call(context, 0, 0, canvas.width, canvas.height);
    members.drawImage.value.call(context, paint(0, 0, canvas.width, canvas.height, 1), 0, 0);
  };
}
