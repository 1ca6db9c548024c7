// Reads a game's pixels straight from its canvases, which is many times faster than a screenshot.
function makeCanvasReader() {
  const newSheet = (width, height, alpha) =>
    new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true, alpha });
  const sheet = newSheet(1, 1, false);
  const { drawImage } = sheet;
  const thinned = new WeakMap();
  const webgl = makeWebGl();
  let hasCanvases = false;

  // Draws the areas of a picture one below the other. `box` is the picture's place in the game.
  function drawAreas(target, areas, picture, box) {
    if (!picture.width || !picture.height) return;
    target.imageSmoothingEnabled = false;
    const [scaleX, scaleY] = [picture.width / box[2], picture.height / box[3]];
    const parts = areas.map(([left, top, columns, rows, stepX, stepY]) => {
      const [x, y] = [(left + 0.5 - stepX / 2 - box[0]) * scaleX, (top + 0.5 - stepY / 2 - box[1]) * scaleY];
      return { part: [x, y, columns * stepX * scaleX, rows * stepY * scaleY], columns, rows };
    });
    // A canvas that defers its painting paints only these parts.
    const sources = webgl.paintParts(picture, parts);
    let row = 0;
    for (const [index, { part, columns, rows }] of parts.entries()) {
      const source = sources?.[index] ?? picture.screenbotPart?.(part, columns, rows) ?? [picture, ...part];
      drawImage.call(target, ...source, 0, row, columns, rows);
      row += rows;
    }
  }

  // Scenery is subsampled once for each set of areas.
  function drawScenery(layer, areas, pictures, width, height) {
    if (!pictures?.[layer]) return;
    if (!thinned.has(pictures) || thinned.get(pictures).size > 100) thinned.set(pictures, new Map());
    const [known, key, { canvas }] = [thinned.get(pictures), `${layer} ${areas}`, pictures[layer]];
    if (!known.has(key)) {
      const target = newSheet(width, height, layer === "over");
      drawAreas(target, areas, canvas, [0, 0, canvas.width, canvas.height]);
      known.set(key, target.canvas.transferToImageBitmap());
    }
    sheet.drawImage(known.get(key), 0, 0);
  }

  let sheetFilter = "none";
  function useFilter(filter) {
    if (filter !== sheetFilter) sheet.filter = sheetFilter = filter;
  }

  // The areas are subsampled onto one small canvas, which is far quicker to read back.
  function gather(areas, { backdrop, canvases }, pictures) {
    const width = Math.max(...areas.map(([, , columns]) => columns));
    const height = areas.reduce((sum, [, , , rows]) => sum + rows, 0);
    if (sheet.canvas.width < width) sheet.canvas.width = width;
    if (sheet.canvas.height < height) sheet.canvas.height = height;
    for (const [colour, filter] of [["white", "none"], ...(backdrop ?? [])]) {
      useFilter(filter);
      sheet.fillStyle = colour;
      sheet.fillRect(0, 0, width, height);
    }
    drawScenery("under", areas, pictures, width, height);
    for (const [canvas, box, filter] of canvases) {
      useFilter(filter);
      drawAreas(sheet, areas, canvas, box);
    }
    useFilter("none");
    drawScenery("over", areas, pictures, width, height);
    return sheet.getImageData(0, 0, width, height);
  }

  let output = new DataView(new ArrayBuffer(0));

  // The result is valid until the next call.
  function pack(areas, { data, width }) {
    const size = areas.reduce((sum, [, , columns, rows, , , colour]) => sum + columns * rows * (colour ? 3 : 1), 0);
    if (output.byteLength <= size) output = new DataView(new ArrayBuffer(size + 1));
    const [input, target] = [new DataView(data.buffer), output];
    let start = 0;
    let at = 0;
    for (const [, , columns, rows, , , colour] of areas) {
      for (let row = 0; row < rows; row++, start += 4 * width) {
        at = (colour ? packColour : packGrey)(input, start, start + 4 * columns, target, at);
      }
    }
    return new Uint8Array(target.buffer, 0, size);
  }

  // Each pixel is written over the alpha of the one before.
  function packColour(input, start, end, target, at) {
    for (let index = start; index < end; index += 4, at += 3) target.setInt32(at, input.getInt32(index, true), true);
    return at;
  }

  // These are OpenCV's weights for grey.
  function packGrey(input, start, end, target, at) {
    for (let index = start; index < end; index += 4) {
      const pixel = input.getInt32(index, true);
      target.setUint8(at++, ((pixel & 255) * 4899 + ((pixel >> 8) & 255) * 9617 + ((pixel >> 16) & 255) * 1868 + 8192) >> 14);
    }
    return at;
  }

  return {
    adopt(window) {
      clearBeforeCovering(window);
      const { prototype } = window.HTMLCanvasElement;
      const { getContext } = prototype;
      prototype.getContext = function (kind, options) {
        const context = getContext.call(this, kind, { ...options, willReadFrequently: true, preserveDrawingBuffer: true });
        if (context?.drawArrays) webgl.adopt(context, window, Boolean(options?.preserveDrawingBuffer));
        return context;
      };
      after(prototype, ["getContext", "transferControlToOffscreen"], () => (hasCanvases = true));
    },

    frame: webgl.frame,
    paint: webgl.paint,

    hasCanvases: () => hasCanvases,

    // `pictures` are the scenery's. Returns null if a canvas is unreadable.
    read(areas, scene, pictures) {
      try {
        return pack(areas, gather(areas, scene, pictures));
      } catch (error) {
        if (error.name === "SecurityError") return null; // It holds a picture from another site.
        throw error;
      }
    },
  };
}
