// Reads a game's pixels straight from its 2D canvas, which is many times faster than a screenshot.
function installCanvas([gameWidth, gameHeight]) {
  const contexts = new Set();
  const getContext = HTMLCanvasElement.prototype.getContext;
  let context = null;
  let backdrop = "white";
  const sheet = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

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
      if (alpha > 0.5) return `rgb(${red} ${green} ${blue})`;
    }
    return "white";
  }

  // The areas are thinned onto one small sheet, which costs far less to read back than they do.
  function gather(areas) {
    const width = Math.max(...areas.map(([, , columns]) => columns));
    const height = areas.reduce((sum, [, , , rows]) => sum + rows, 0);
    if (sheet.canvas.width < width) sheet.canvas.width = width;
    if (sheet.canvas.height < height) sheet.canvas.height = height;
    sheet.imageSmoothingEnabled = false;
    sheet.fillStyle = backdrop;
    sheet.fillRect(0, 0, width, height);
    const scale = context.canvas.width / gameWidth;
    let row = 0;
    for (const [left, top, columns, rows, stepX, stepY] of areas) {
      const [x, y] = [(left + 0.5 - stepX / 2) * scale, (top + 0.5 - stepY / 2) * scale];
      sheet.drawImage(context.canvas, x, y, columns * stepX * scale, rows * stepY * scale, 0, row, columns, rows);
      row += rows;
    }
    return sheet.getImageData(0, 0, width, height);
  }

  function pack(areas, { data, width }) {
    const output = new Uint8Array(areas.reduce((sum, [, , columns, rows, , , colour]) => sum + columns * rows * (colour ? 3 : 1), 0));
    let [start, at] = [0, 0];
    for (const [, , columns, rows, , , colour] of areas) {
      for (let row = 0; row < rows; row++, start += 4 * width) {
        for (let index = start; index < start + 4 * columns; index += 4) {
          if (colour) {
            output[at++] = data[index];
            output[at++] = data[index + 1];
            output[at++] = data[index + 2];
          } else {
            // As OpenCV weighs them.
            output[at++] = (data[index] * 4899 + data[index + 1] * 9617 + data[index + 2] * 1868 + 8192) >> 14;
          }
        }
      }
    }
    return output;
  }

  function toBase64(bytes) {
    if (bytes.toBase64) return bytes.toBase64();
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
      return areas.length ? toBase64(pack(areas, gather(areas))) : "";
    },
  };
}
