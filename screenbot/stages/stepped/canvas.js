// Reads a game's pixels straight from its canvases, which is many times faster than a screenshot.
function makeCanvasReader() {
  const sheet = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  let frames = 0;

  // Reading WebGL needs a preserved drawing buffer, so we clear it after each frame as the browser would.
  function wipeEachFrame(gl) {
    const clear = gl.clear.bind(gl);
    let wiped = frames;
    function wipe() {
      wiped = frames;
      const [colour, scissors] = [gl.getParameter(gl.COLOR_CLEAR_VALUE), gl.isEnabled(gl.SCISSOR_TEST)];
      gl.clearColor(0, 0, 0, 0);
      gl.disable(gl.SCISSOR_TEST);
      clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
      gl.clearColor(...colour);
      if (scissors) gl.enable(gl.SCISSOR_TEST);
    }
    for (const name of ["clear", "drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
      const draw = gl[name];
      if (!draw) continue;
      gl[name] = (...given) => {
        if (wiped !== frames && !gl.getParameter(gl.FRAMEBUFFER_BINDING)) wipe();
        draw.apply(gl, given);
      };
    }
  }

  // The areas are subsampled onto one small canvas, which is far quicker to read back.
  function gather(areas, backdrop, layers) {
    const width = Math.max(...areas.map(([, , columns]) => columns));
    const height = areas.reduce((sum, [, , , rows]) => sum + rows, 0);
    if (sheet.canvas.width < width) sheet.canvas.width = width;
    if (sheet.canvas.height < height) sheet.canvas.height = height;
    sheet.imageSmoothingEnabled = false;
    for (const colour of ["white", ...backdrop]) {
      sheet.fillStyle = colour;
      sheet.fillRect(0, 0, width, height);
    }
    for (const [picture, box] of layers) {
      if (!picture.width || !picture.height) continue;
      const [scaleX, scaleY] = [picture.width / box[2], picture.height / box[3]];
      let row = 0;
      for (const [left, top, columns, rows, stepX, stepY] of areas) {
        const [x, y] = [(left + 0.5 - stepX / 2 - box[0]) * scaleX, (top + 0.5 - stepY / 2 - box[1]) * scaleY];
        sheet.drawImage(picture, x, y, columns * stepX * scaleX, rows * stepY * scaleY, 0, row, columns, rows);
        row += rows;
      }
    }
    return sheet.getImageData(0, 0, width, height);
  }

  function pack(areas, { data, width }) {
    const size = areas.reduce((sum, [, , columns, rows, , , colour]) => sum + columns * rows * (colour ? 3 : 1), 0);
    const output = new Uint8Array(size);
    let [start, at] = [0, 0];
    for (const [, , columns, rows, , , colour] of areas) {
      for (let row = 0; row < rows; row++, start += 4 * width) {
        for (let index = start; index < start + 4 * columns; index += 4) {
          if (colour) {
            output[at++] = data[index];
            output[at++] = data[index + 1];
            output[at++] = data[index + 2];
          } else {
            // These are OpenCV's weights for grey.
            output[at++] = (data[index] * 4899 + data[index + 1] * 9617 + data[index + 2] * 1868 + 8192) >> 14;
          }
        }
      }
    }
    return output;
  }

  return {
    adopt(window) {
      const { prototype } = window.HTMLCanvasElement;
      const { getContext } = prototype;
      const known = new WeakSet();
      prototype.getContext = function (kind, options) {
        const context = getContext.call(this, kind, { ...options, willReadFrequently: true, preserveDrawingBuffer: true });
        if (context?.drawArrays && !known.has(context) && !options?.preserveDrawingBuffer) wipeEachFrame(context);
        if (context) known.add(context);
        return context;
      };
    },

    frame: () => frames++,

    // `layers` are pictures from the bottom up, each with its box in the game. Returns null if one is unreadable.
    read(areas, backdrop, layers) {
      try {
        return pack(areas, gather(areas, backdrop, layers));
      } catch (error) {
        if (error.name === "SecurityError") return null; // It holds a picture from another site.
        throw error;
      }
    },
  };
}
