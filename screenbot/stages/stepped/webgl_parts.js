// Draws only some parts of a WebGL canvas, each at the size to which it is thinned. Every vertex is moved so
// that each pixel lands on one of the samples, which thus have the colours that the whole canvas has there.
// That fails for a shader that asks for its pixel's place, so from time to time both are drawn and compared.
function makePartPainter(gl, real, wipe) {
  const MAX_PARTS = 8;
  const MAX_SHARE_OF_PIXELS = 0.35;
  const CHECK_EVERY = 100;
  // An edge differs a little, as the parts are not antialiased.
  const [MAX_DIFFERENCE, MAX_SHARE_DIFFERING] = [48, 0.02];
  const MOVER = `
uniform highp vec4 screenbotMove;
void main() { screenbotMain(); gl_Position.xy += gl_Position.xy * screenbotMove.xy + gl_Position.w * screenbotMove.zw; }`;
  const sheet = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const { drawImage } = sheet;
  const { alpha, premultipliedAlpha } = gl.getContextAttributes();
  const movers = new WeakMap();
  let [framebuffer, picture, tiles, key] = [null, null, [], ""];
  let [paintings, hasFailed] = [0, false];

  function makeFramebuffer(width, height) {
    const target = real.getParameter(gl.FRAMEBUFFER_BINDING);
    const [bound, buffer] = [real.getParameter(gl.TEXTURE_BINDING_2D), real.getParameter(gl.RENDERBUFFER_BINDING)];
    if (framebuffer) real.deleteFramebuffer(framebuffer);
    const [colours, depths] = [real.createTexture(), real.createRenderbuffer()];
    real.bindFramebuffer(gl.FRAMEBUFFER, (framebuffer = real.createFramebuffer()));
    real.bindTexture(gl.TEXTURE_2D, colours);
    real.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    real.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, colours, 0);
    const { depth, stencil } = gl.getContextAttributes();
    real.bindRenderbuffer(gl.RENDERBUFFER, depths);
    real.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_STENCIL, width, height);
    if (depth || stencil) real.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_STENCIL_ATTACHMENT, gl.RENDERBUFFER, depths);
    real.bindTexture(gl.TEXTURE_2D, bound);
    real.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    real.bindFramebuffer(gl.FRAMEBUFFER, target);
    Object.assign(sheet.canvas, { width, height });
    picture = sheet.createImageData(width, height);
  }

  // Returns the pixels of a tile whose samples lie in all the boxes. WebGL counts rows from the bottom.
  function within({ place, source }, boxes) {
    const edges = [0, 1].map((axis) => {
      const first = Math.max(...boxes.map((box) => box[axis]));
      const last = Math.min(...boxes.map((box) => box[axis] + box[axis + 2]));
      const count = place[axis + 2];
      const toTile = (edge) => Math.min(count, Math.max(0, Math.ceil(((edge - source[axis]) * count) / source[axis + 2] - 0.5)));
      return [place[axis] + toTile(first), Math.max(0, toTile(last) - toTile(first))];
    });
    return [edges[0][0], edges[1][0], edges[0][1], edges[1][1]];
  }

  const wholeCanvas = () => [0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight];

  function moverOf(program) {
    if (!movers.has(program)) movers.set(program, real.getUniformLocation(program, "screenbotMove"));
    return movers.get(program);
  }

  function drawTiles({ kind, run, given, state: { program, viewport, scissor, hasScissors } }) {
    const mover = kind === GL_DRAW && program && moverOf(program);
    hasFailed ||= kind === GL_DRAW && !mover;
    const bounds = [wholeCanvas(), ...(hasScissors ? [scissor] : []), ...(mover ? [viewport] : [])];
    real.enable(gl.SCISSOR_TEST);
    for (const tile of tiles) {
      real.scissor(...within(tile, bounds));
      if (mover) {
        const scale = (axis) => viewport[axis + 2] / tile.source[axis + 2] - 1;
        const shift = (axis) => (2 * (viewport[axis] - tile.source[axis])) / tile.source[axis + 2] + scale(axis);
        real.viewport(...tile.place);
        real.uniform4f(mover, scale(0), scale(1), shift(0), shift(1));
      }
      run(...given);
    }
    if (mover) real.uniform4f(mover, 0, 0, 0, 0);
    real.viewport(...viewport);
    real.scissor(...scissor);
    if (!hasScissors) real.disable(gl.SCISSOR_TEST);
  }

  // Turns the rows over, and the colours into those that a page's canvas would show.
  function readTiles() {
    const { width, height, data } = picture;
    real.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
    const pixels = new Uint32Array(data.buffer);
    for (const tile of alpha ? [] : tiles) {
      const [left, bottom, columns, rows] = within(tile, [wholeCanvas()]);
      for (let start = bottom * width + left; start < (bottom + rows) * width; start += width) {
        for (let index = start; index < start + columns; index++) pixels[index] |= 0xff000000;
      }
    }
    for (let index = 3; alpha && premultipliedAlpha && index < data.length; index += 4) {
      const opacity = data[index];
      if (opacity % 255) for (let back = 1; back <= 3; back++) data[index - back] *= 255 / opacity;
    }
    for (let low = 0, high = (height - 1) * width; low < high; low += width, high -= width) {
      const row = pixels.slice(low, low + width);
      pixels.copyWithin(low, high, high + width);
      pixels.set(row, high);
    }
    sheet.putImageData(picture, 0, 0);
  }

  const sourceOf = ({ place: [, bottom, columns, rows] }) => [sheet.canvas, 0, picture.height - bottom - rows, columns, rows];

  function isLikeTheCanvas(tile) {
    const [, , columns, rows] = tile.place;
    const [ours, whole] = [sourceOf(tile), [gl.canvas, ...tile.part]].map((source) => {
      const copy = new OffscreenCanvas(columns, rows).getContext("2d", { willReadFrequently: true, alpha: false });
      copy.imageSmoothingEnabled = false;
      drawImage.call(copy, ...source, 0, 0, columns, rows);
      return copy.getImageData(0, 0, columns, rows).data;
    });
    let differing = 0;
    for (let index = 0; index < ours.length; index++) differing += Math.abs(ours[index] - whole[index]) > MAX_DIFFERENCE;
    return differing <= MAX_SHARE_DIFFERING * 3 * columns * rows;
  }

  return {
    forget: (program) => movers.delete(program),
    has: (parts) => key === JSON.stringify(parts),
    sources: () => tiles.map(sourceOf),

    // Returns a vertex shader whose vertices we can move.
    movable(source) {
      const renamed = `${source}`.replace(/\bvoid\s+main\s*\(/g, "void screenbotMain(");
      return renamed === source ? source : renamed + MOVER;
    },

    suits(parts) {
      const pixels = parts.reduce((sum, { columns, rows }) => sum + columns * rows, 0);
      const { width, height } = gl.canvas;
      const isWhole = width === gl.drawingBufferWidth && height === gl.drawingBufferHeight;
      return !hasFailed && isWhole && parts.length <= MAX_PARTS && pixels <= MAX_SHARE_OF_PIXELS * width * height;
    },

    // Lays the parts out one above the other, and returns whether this painting is to be checked.
    begin(parts) {
      let bottom = 0;
      key = JSON.stringify(parts);
      tiles = parts.map(({ part, part: [x, y, width, height], columns, rows }) => {
        bottom += rows;
        const source = [x, gl.drawingBufferHeight - y - height, width, height];
        return { part, source, place: [0, bottom - rows, columns, rows] };
      });
      const width = Math.max(...parts.map(({ columns }) => columns));
      if (!picture || picture.width < width || picture.height < bottom) {
        makeFramebuffer(Math.max(width, picture?.width ?? 0), Math.max(bottom, picture?.height ?? 0));
      }
      return paintings++ % CHECK_EVERY === 0;
    },

    draw(call) {
      real.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      if (call.kind === GL_WIPE) wipe(call.state);
      else drawTiles(call);
      real.bindFramebuffer(gl.FRAMEBUFFER, null);
    },

    // Reads the parts, and returns whether they can be trusted.
    finish({ target }, isChecked) {
      real.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      readTiles();
      real.bindFramebuffer(gl.FRAMEBUFFER, target);
      hasFailed ||= isChecked && !tiles.every(isLikeTheCanvas);
      return !hasFailed;
    },
  };
}
