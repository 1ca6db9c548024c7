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

// Ruffle redraws each frame completely, so a frame that is not captured need not be painted.
// This defers the drawing calls, and returns a function that paints the latest frame.
function deferPainting(canvas) {
  const context = canvas.getContext("2d");
  let calls = [];
  const defer = (original) => (...given) => void calls.push([original, given]);

  const members = Object.getOwnPropertyDescriptors(CanvasRenderingContext2D.prototype);
  for (const [name, { value, get, set }] of Object.entries(members)) {
    if (set) Object.defineProperty(context, name, { get, set: defer(set) });
    else if (typeof value === "function" && !/^(constructor|create|get|is|measure)/.test(name)) {
      context[name] = defer(value);
    }
  }

  const fillRect = context.fillRect;
  context.fillRect = (left, top, width, height) => {
    // A frame begins with four calls: reset the transform, set the colour and the blend, and fill everything.
    if (width === canvas.width && height === canvas.height && calls.at(-1)?.[1][0] === "copy") calls = calls.slice(-3);
    fillRect(left, top, width, height);
  };

  return () => {
    for (const [original, given] of calls.splice(0)) original.apply(context, given);
  };
}
