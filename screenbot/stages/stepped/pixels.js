// Captures areas by the quickest method that gives what a screen would show.
//
// Canvases are read directly. The stage takes screenshots of the scenery under and over them, once for each
// state that it is in. A frame of another origin that shows the whole game reads its own canvases. Anything
// else needs a screenshot at every capture.
function makePixelReader(size, reader, frames) {
  // Shadows and strokes reach a little beyond their element's box.
  const MARGIN = 3;
  const PATCH_MARGIN = 32;
  const SURVEY_EVERY = 4;
  const game = [0, 0, ...size];
  let place = null;
  let region = null;
  let scene = null;
  let pictures = null;
  let isStale = true;
  let changesInARow = 0;
  let change = "certain";
  let hadCanvases = false;
  let holder = null;
  let unsurveyed = 0;

  const FITS = {
    size: (canvas, box) => [[canvas.width, canvas.height], box.slice(2)].some((each) => `${each}` === `${size}`),
    shape: (_, box) => Math.abs((box[2] / box[3]) * (size[1] / size[0]) - 1) < 0.02,
  };

  function canvasBox(elements, fits) {
    const boxes = elements
      .filter((element) => element.localName === "canvas")
      .map((canvas) => [canvas, inWindow(canvas, contentBox(canvas))])
      .filter(([canvas, box]) => box[2] > 0 && box[3] > 0 && fits(canvas, box))
      .map(([, box]) => box);
    return boxes.sort((a, b) => b[2] - a[2])[0];
  }

  const shownElements = () => [...elementsOf(document)];

  function survey() {
    hadCanvases = reader.hasCanvases();
    const elements = hadCanvases || frames.exist() || typeof place === "string" ? shownElements() : [];
    region = (typeof place === "string" ? canvasBox(elements, FITS[place]) : place) ?? region;
    scene = region && surveyScene(elements, region, size);
    holder = scene?.soleFrame;
    isStale = false;
  }

  // Passes a call on to the frame that holds the game. Any screenshot that it asks for is one of our window.
  async function askHolder(name, ...given) {
    const reply = await frames.call(holder, name, ...given);
    if (!reply) return askForScreenshot();
    return ArrayBuffer.isView(reply) ? reply : { ...reply, ...askForScreenshot() };
  }

  function regionInHolder() {
    const [left, top] = inWindow(holder, contentBox(holder));
    return [region[0] - left, region[1] - top, region[2], region[3]];
  }

  const keyOf = ({ scenery }) => (scenery ? [...scenery.keys()].join() : "");

  function touches(areas, boxes) {
    return areas.some(([left, top, columns, rows, stepX, stepY]) => {
      const reach = [left - MARGIN, top - MARGIN, columns * stepX + 2 * MARGIN, rows * stepY + 2 * MARGIN];
      return boxes.some((box) => overlap(reach, box));
    });
  }

  function changesSince({ scenery }) {
    const only = (a, b) => [...a].filter(([key]) => !b.has(key)).map(([, box]) => box);
    return [...only(scenery, scene.scenery), ...only(scene.scenery, scenery)];
  }

  // Returns the part of the game in which the scenery must be photographed.
  function patchBox(changes) {
    if (!changes) return game;
    const edge = (pick, axis, reach) => pick(...changes.map((box) => box[axis] + reach * box[axis + 2]));
    const [left, top] = [0, 1].map((axis) => Math.max(0, Math.floor(edge(Math.min, axis, 0)) - PATCH_MARGIN));
    const [right, bottom] = [0, 1].map((axis) => Math.min(size[axis], Math.ceil(edge(Math.max, axis, 1)) + PATCH_MARGIN));
    return [left, top, right - left, bottom - top];
  }

  const scroll = () => [visualViewport.pageLeft, visualViewport.pageTop];

  function read(areas) {
    if (!scene.canvases.length || touches(areas, scene.unreadable)) return null;
    if (scene.backdrop) return reader.read(areas, scene);
    const changes = pictures && (pictures.scenery === scene.scenery ? [] : changesSince(pictures));
    if (changes && !changes.length) pictures.scenery = scene.scenery;
    if (changes && !touches(areas, changes)) return reader.read(areas, scene, pictures);
    // Caching the scenery takes three screenshots, which is wasted while it keeps changing.
    if (changesInARow > 1) return null;
    const box = patchBox(changes);
    const reach = [box[0] - PATCH_MARGIN, box[1] - PATCH_MARGIN, box[2] + 2 * PATCH_MARGIN, box[3] + 2 * PATCH_MARGIN];
    const within = [...scene.scenery].filter(([, each]) => overlap(reach, each)).map(([key]) => key);
    const hasCanvas = scene.canvases.some(([, each]) => overlap(box, each));
    change = "certain";
    return { region, scroll: scroll(), box, hasCanvas, scenery: `${box} ${region} ${within}` };
  }

  function askForScreenshot() {
    const reply = { region, scroll: scroll(), change };
    change = document.querySelector("video, iframe") || reader.hasCanvases() ? "maybe" : "none";
    return reply;
  }

  function mayHaveChanged() {
    if (change === "none") change = "maybe";
  }

  const { createImageBitmap } = window; // loading.js replaces it.
  const fromBase64 = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  const decode = (text) => createImageBitmap(new Blob([fromBase64(text)]));
  let covers = [];

  return {
    mayHaveChanged,
    restyled: () => ((isStale = true), mayHaveChanged()),
    changed: () => void ([isStale, change] = [true, "certain"]),
    isStale: () => isStale,

    region() {
      if (isStale && typeof place === "string") region = canvasBox(shownElements(), FITS[place]) ?? region;
      return region;
    },

    // `where` is a box in the window, or how to choose the canvas that is the game: by "size" or "shape".
    selectGame(where) {
      [place, region, pictures, changesInARow] = [where, null, null, 0];
      survey();
      return region !== null;
    },

    // Returns the pixels, or what the stage must take first: a screenshot, or the scenery with this key.
    capture(areas) {
      // A survey is slow, and while the scenery keeps changing its only use is to tell when that has stopped.
      if (changesInARow > 1 && isStale && typeof place !== "string" && ++unsurveyed % SURVEY_EVERY) return askForScreenshot();
      const before = scene;
      if (isStale || hadCanvases !== reader.hasCanvases()) survey();
      if (frames.has(holder)) return askHolder("capture", areas, regionInHolder());
      changesInARow = scene !== before && keyOf(scene) !== keyOf(before) ? changesInARow + 1 : 0;
      return read(areas) ?? askForScreenshot();
    },

    // Shows the canvases as empty, or as one colour. With nothing given, shows them as they are again.
    cover(colour) {
      if (frames.has(holder)) return frames.call(holder, "cover", colour);
      covers.forEach((cover) => cover.cancel());
      const fill = colour && { backgroundColor: colour, backgroundImage: "none", backgroundClip: "content-box" };
      const style = { objectPosition: "-100000px 0", ...fill };
      // As an animation, this leaves the element as it is and sets off no transition.
      const hide = ([canvas]) => canvas.animate([style, style], { fill: "forwards" });
      covers = colour === undefined ? [] : scene.canvases.map(hide);
    },

    // Lays new pictures of the scenery into a box of the game. `over` is null where nothing covers the canvases.
    async setScenery(under, over, box, areas) {
      if (frames.has(holder)) return askHolder("setScenery", under, over, box, areas);
      const [old, layers] = [pictures, {}];
      for (const [name, text] of Object.entries({ under, over })) {
        layers[name] = old?.[name] ?? (text && new OffscreenCanvas(...size).getContext("2d", { willReadFrequently: true }));
        layers[name]?.clearRect(...box);
        if (text) layers[name].drawImage(await decode(text), box[0], box[1]);
      }
      pictures = { scenery: scene.scenery, ...layers };
      return read(areas) ?? askForScreenshot();
    },
  };
}
