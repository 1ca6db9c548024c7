// Reads a game's pixels straight from its 2D canvas, which is many times faster than a screenshot.
function installCanvas([gameWidth, gameHeight]) {
  const contexts = new Set();
  const getContext = HTMLCanvasElement.prototype.getContext;
  let context = null;
  let backdrop = [255, 255, 255];

  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    if (kind !== "2d") return getContext.call(this, kind, options);
    const made = getContext.call(this, kind, { ...options, willReadFrequently: true });
    if (made && !context) contexts.add(made);
    return made;
  };

  // The colour that shows through where the canvas is clear.
  function colourBehind(element) {
    for (; element; element = element.parentElement ?? element.getRootNode().host) {
      const [red, green, blue, alpha = 1] = getComputedStyle(element).backgroundColor.match(/[\d.]+/g).map(Number);
      if (alpha > 0.5) return [red, green, blue];
    }
    return [255, 255, 255];
  }

  function copyArea([left, top, columns, rows, stepX, stepY, colour], source, output, at) {
    const { data, width, height, x, y, scale } = source;
    const [backRed, backGreen, backBlue] = backdrop;
    const offsets = new Int32Array(columns);
    for (let column = 0; column < columns; column++) {
      offsets[column] = 4 * Math.min(Math.floor((left + column * stepX + 0.5) * scale) - x, width - 1);
    }
    for (let row = 0; row < rows; row++) {
      const start = 4 * width * Math.min(Math.floor((top + row * stepY + 0.5) * scale) - y, height - 1);
      for (let column = 0; column < columns; column++) {
        const index = start + offsets[column];
        const alpha = data[index + 3];
        let red = data[index];
        let green = data[index + 1];
        let blue = data[index + 2];
        if (alpha < 255) {
          red = ((red * alpha + backRed * (255 - alpha)) / 255) | 0;
          green = ((green * alpha + backGreen * (255 - alpha)) / 255) | 0;
          blue = ((blue * alpha + backBlue * (255 - alpha)) / 255) | 0;
        }
        if (colour) {
          output[at++] = red;
          output[at++] = green;
          output[at++] = blue;
        } else {
          output[at++] = (red * 4899 + green * 9617 + blue * 1868 + 8192) >> 14; // As OpenCV weighs them.
        }
      }
    }
    return at;
  }

  function pixelsUnder([left, top, columns, rows, stepX, stepY]) {
    const scale = context.canvas.width / gameWidth;
    const [x, y] = [Math.floor(left * scale), Math.floor(top * scale)];
    const width = Math.ceil((left + (columns - 1) * stepX + 1) * scale) - x;
    const height = Math.ceil((top + (rows - 1) * stepY + 1) * scale) - y;
    return { data: context.getImageData(x, y, width, height).data, width, height, x, y, scale };
  }

  function toBase64(bytes) {
    let text = "";
    for (let start = 0; start < bytes.length; start += 8192) {
      text += String.fromCharCode.apply(null, bytes.subarray(start, start + 8192));
    }
    return btoa(text);
  }

  return {
    // Chooses the largest canvas in the page that has the game's shape.
    find() {
      const fits = ({ canvas }) =>
        canvas.isConnected && Math.abs((canvas.width / canvas.height) * (gameHeight / gameWidth) - 1) < 0.02;
      context = [...contexts].filter(fits).sort((a, b) => b.canvas.width - a.canvas.width)[0] ?? null;
      if (!context) return false;
      backdrop = colourBehind(context.canvas);
      context.canvas.style.opacity = 0; // No one is watching, and painting it takes time.
      return true;
    },

    toClient([x, y]) {
      const box = context.canvas.getBoundingClientRect();
      return [box.left + ((x + 0.5) * box.width) / gameWidth, box.top + ((y + 0.5) * box.height) / gameHeight];
    },

    read(areas) {
      const sizes = areas.map(([, , columns, rows, , , colour]) => columns * rows * (colour ? 3 : 1));
      const output = new Uint8Array(sizes.reduce((sum, size) => sum + size, 0));
      areas.reduce((at, area) => copyArea(area, pixelsUnder(area), output, at), 0);
      return toBase64(output);
    },
  };
}
