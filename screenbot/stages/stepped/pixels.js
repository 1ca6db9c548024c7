// Captures areas by the quickest method that gives what a screen would show.
//
// Canvases are read directly. The stage takes screenshots of the scenery under and over them, once for each
// state that it is in. Anything else needs a screenshot at every capture.
function makePixelReader(size, reader) {
  // Shadows and strokes reach a little beyond their element's box.
  const MARGIN = 3;
  const game = [0, 0, ...size];
  let place = null;
  let region = null;
  let scene = null;
  let pictures = null;
  let isStale = true;
  let changesInARow = 0;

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

  function survey() {
    const elements = [...elementsOf(document)];
    region = (typeof place === "string" ? canvasBox(elements, FITS[place]) : place) ?? region;
    scene = region && surveyScene(elements, region, size);
    isStale = false;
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

  function read(areas) {
    if (!scene.canvases.length || touches(areas, scene.unreadable)) return null;
    if (scene.backdrop) return reader.read(areas, scene.backdrop, scene.canvases);
    if (pictures && !touches(areas, changesSince(pictures))) {
      return reader.read(areas, [], [[pictures.under, game], ...scene.canvases, [pictures.over, game]]);
    }
    // Caching the scenery takes three screenshots, which is wasted while it keeps changing.
    return changesInARow > 1 ? null : { region, scenery: keyOf(scene) };
  }

  const decode = (text) => createImageBitmap(new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))]));
  let covers = [];

  return {
    changed: () => (isStale = true),
    region: () => region,

    // `where` is a box in the window, or how to choose the canvas that is the game: by "size" or "shape".
    selectGame(where) {
      [place, region, pictures, changesInARow] = [where, null, null, 0];
      survey();
      return region !== null;
    },

    toWindow([x, y]) {
      if (isStale) survey();
      return [region[0] + ((x + 0.5) * region[2]) / size[0], region[1] + ((y + 0.5) * region[3]) / size[1]].map(Math.floor);
    },

    // Returns the pixels, or what the stage must take first: a screenshot, or the scenery with this key.
    capture(areas) {
      const before = scene;
      if (isStale) survey();
      changesInARow = scene !== before && keyOf(scene) !== keyOf(before) ? changesInARow + 1 : 0;
      return read(areas) ?? { region };
    },

    // Shows the canvases as empty, or as one colour. With nothing given, shows them as they are again.
    cover(colour) {
      covers.forEach((cover) => cover.cancel());
      const fill = colour && { backgroundColor: colour, backgroundImage: "none", backgroundClip: "content-box" };
      const style = { objectPosition: "-100000px 0", ...fill };
      // As an animation, this leaves the element as it is and sets off no transition.
      const hide = ([canvas]) => canvas.animate([style, style], { fill: "forwards" });
      covers = colour === undefined ? [] : scene.canvases.map(hide);
    },

    async setScenery(under, over, areas) {
      pictures = { scenery: scene.scenery, under: await decode(under), over: await decode(over) };
      return read(areas) ?? { region };
    },
  };
}
