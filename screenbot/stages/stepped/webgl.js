// Defers a page's WebGL calls until their picture is wanted, as drawing in software is slow. What a later frame
// covers is then never drawn, and webgl_parts.js draws no more of the last frame than is read.
function makeWebGl() {
  const contexts = new Map();
  const hooked = new WeakSet();
  let frames = 0;

  // The page may read a canvas itself, and must find on it all that it has drawn.
  function paintBeforeReading(window) {
    const readers = [
      [window.HTMLCanvasElement.prototype, "toDataURL", "toBlob"],
      [window.CanvasRenderingContext2D.prototype, "drawImage", "createPattern"],
      [window.OffscreenCanvasRenderingContext2D.prototype, "drawImage", "createPattern"],
      [window, "createImageBitmap"],
    ];
    for (const [owner, ...names] of readers) {
      for (const name of names) {
        const read = owner[name];
        owner[name] = function (...given) {
          (contexts.get(this) ?? contexts.get(given[0]))?.paint();
          return read.apply(this, given);
        };
      }
    }
  }

  return {
    frame: () => frames++,
    paintParts: (canvas, parts) => contexts.get(canvas)?.paintParts(parts),

    paint() {
      for (const [canvas, context] of contexts) if (canvas.isConnected) context.paint();
    },

    adopt(gl, window, isPreserved) {
      if (contexts.has(gl.canvas)) return;
      contexts.set(gl.canvas, deferDrawing(gl, window, isPreserved, () => frames, (source) => contexts.get(source)?.paint()));
      if (!hooked.has(window.Element)) paintBeforeReading(window);
      hooked.add(window.Element);
    },
  };
}

// A recorded call has a `kind`. A draw also has the `state` that it was made in, and a wipe begins a frame.
const [GL_STATE, GL_DRAW, GL_CLEAR, GL_WIPE, GL_REATTACH] = [0, 1, 2, 3, 4];

function deferDrawing(gl, window, isPreserved, currentFrame, paintSource) {
  const MAX_QUEUED_CALLS = 20_000;
  const MAX_CALLS_OF_A_FRAME = 200_000;
  const MAX_COPIED_BYTES = 1 << 20;
  const DRAWS = /^(multiDraw|draw(Arrays|Elements|RangeElements)|clearBuffer)/;
  // These neither depend on the calls before them nor disturb them.
  const INDEPENDENT = [
    /^(create|shaderSource|(compile|attach|detach|delete)Shader|(link|validate)Program)/,
    /^(bindAttribLocation|transformFeedbackVaryings|isContextLost)/,
    /^get(Error|ContextAttributes|SupportedExtensions|Shader|Program|Active|Attached|Attrib)/,
    /^getUniform(Location|Block|Indices)/,
  ];
  // These answer, or read what has been drawn.
  const IMMEDIATE = /^(get|is|check|read|copy|blit|fence|clientWait|begin|end|finish|lose|restore)/;
  const REATTACHING = /^(framebuffer|generateMipmap|drawBuffers)/;
  // If these were made again, a picture that has been drawn into a texture since would be lost.
  const UNREPEATABLE = /^(tex(Sub)?Image|texStorage|compressedTex|renderbufferStorage|delete)/;
  const { canvas } = gl;
  const real = {};
  const shaders = new WeakSet();
  const extensions = new WeakSet();
  const unrepeatable = new WeakSet();
  let queue = [];
  // This holds the last frames that only parts were drawn of, in case more of the picture is wanted after all.
  let undrawn = null;
  let wipedFrame = currentFrame();
  let state = {
    target: null,
    program: null,
    vertices: null,
    viewport: [0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight],
    scissor: [0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight],
    hasScissors: false,
    clearColor: [0, 0, 0, 0],
    colorMask: [true, true, true, true],
    depthMask: true,
  };

  const STATE_CHANGES = {
    bindFramebuffer: (kind, target) => kind !== gl.READ_FRAMEBUFFER && { target },
    bindBuffer: (kind, vertices) => kind === gl.ARRAY_BUFFER && { vertices },
    useProgram: (program) => ({ program }),
    viewport: (...viewport) => ({ viewport }),
    scissor: (...scissor) => ({ scissor }),
    enable: (what) => what === gl.SCISSOR_TEST && { hasScissors: true },
    disable: (what) => what === gl.SCISSOR_TEST && { hasScissors: false },
    clearColor: (...clearColor) => ({ clearColor }),
    colorMask: (...colorMask) => ({ colorMask }),
    depthMask: (depthMask) => ({ depthMask }),
  };

  // These tell what a call sets, and how much of it from its beginning on.
  const NOTHING = [null, 0];
  const overwritesUniform = (location, first, second) => [location, first?.length ?? second?.length ?? 1];
  const OVERWRITES = {
    bufferSubData: (kind, offset, data, from) =>
      kind === gl.ARRAY_BUFFER && !offset && !from ? [state.vertices, data.byteLength] : NOTHING,
    ...Object.fromEntries(["viewport", "scissor", "clearColor"].map((name) => [name, () => [name, 1]])),
  };

  // The drawing buffer is kept so that it can be read, and is wiped here when the browser would have done so.
  function wipe({ hasScissors, clearColor, colorMask, depthMask }) {
    real.disable(gl.SCISSOR_TEST);
    real.clearColor(0, 0, 0, 0);
    real.colorMask(true, true, true, true);
    real.depthMask(true);
    real.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    real.clearColor(...clearColor);
    real.colorMask(...colorMask);
    real.depthMask(depthMask);
    if (hasScissors) real.enable(gl.SCISSOR_TEST);
  }

  function coversTarget({ kind, given, state }) {
    if (kind !== GL_CLEAR) return kind === GL_WIPE;
    return given[0] & gl.COLOR_BUFFER_BIT && !state.hasScissors && state.colorMask.every(Boolean);
  }

  // Marks each draw whose target is cleared again before anything could use it, and each value that is set again
  // before a draw uses it. No draw can use the canvas.
  function markUnseen(calls, isCanvasCovered) {
    const [covered, setAgain] = [new Set(), new Map()];
    for (let index = calls.length - 1; index >= 0; index--) {
      const call = calls[index];
      if (call.sets) {
        call.isUnseen = setAgain.get(call.sets) >= call.length;
        if (!call.isUnseen) setAgain.set(call.sets, call.length);
      }
      if (call.kind === GL_STATE) continue;
      const target = call.state.target;
      call.isUnseen = call.kind !== GL_REATTACH && (target ? covered.has(target) : isCanvasCovered);
      if (call.isUnseen) continue;
      setAgain.clear();
      if (call.kind === GL_DRAW || call.kind === GL_REATTACH) covered.clear();
      else if (coversTarget(call) && target) covered.add(target);
      else if (coversTarget(call)) isCanvasCovered ||= call.kind === GL_WIPE || isPreserved;
    }
  }

  const drawWhole = (call) => (call.kind === GL_WIPE ? wipe(call.state) : call.run(...call.given));

  // Makes the calls. `drawOnCanvas` makes those that draw on the canvas itself.
  function perform(calls, drawOnCanvas) {
    for (const call of calls) {
      if (call.isUnseen) continue;
      if (call.kind === GL_STATE || call.kind === GL_REATTACH) call.run(...call.given);
      else (call.state.target ? drawWhole : drawOnCanvas)(call);
    }
  }

  function flush(drawOnCanvas = drawWhole, isCanvasCovered = false) {
    const calls = queue;
    queue = [];
    markUnseen(calls, isCanvasCovered);
    perform(calls, drawOnCanvas);
    if (calls.some(({ kind }) => kind === GL_WIPE)) undrawn = null;
    else undrawn &&= undrawn.concat(calls);
    return calls;
  }

  // Returns the calls from the frame before the last on, which set up all that the last one relies on.
  function lastFrames(calls) {
    const wipes = calls.flatMap(({ kind }, index) => (kind === GL_WIPE ? [index] : []));
    return calls.slice(wipes.at(-3) ?? 0);
  }

  const hasWholeFrame = () => queue.some(({ kind }) => kind === GL_WIPE);

  // Draws the last frame again, from the pictures that it left in other targets.
  function redraw(drawOnCanvas) {
    const isRepeated = ({ kind, state, run }) =>
      kind === GL_STATE || kind === GL_REATTACH ? !unrepeatable.has(run) : !state.target;
    perform(undrawn.filter(isRepeated), drawOnCanvas);
  }

  function paint() {
    if (undrawn && !hasWholeFrame()) {
      redraw(drawWhole);
      undrawn = null;
    }
    flush();
  }

  // Returns the arguments with a copy of each that the page could change, or null if one cannot be copied.
  function copied(name, given) {
    for (let index = 0; index < given.length; index++) {
      const each = given[index];
      if (typeof each !== "object" || each === null) continue;
      if (ArrayBuffer.isView(each)) {
        // A WebAssembly game passes its whole memory, with an offset and a length.
        const [offset, length] = [given[index + 1], given[index + 2]];
        const isRange = length > 0 && /^(buffer|uniform)/.test(name) && name !== "bufferData";
        if (!each.slice || (!isRange && each.byteLength > MAX_COPIED_BYTES)) return null;
        given[index] = isRange ? each.slice(offset, offset + length) : each.slice();
        if (isRange) given[index + 1] = 0;
      } else if (Array.isArray(each) || each.byteLength <= MAX_COPIED_BYTES) given[index] = each.slice(0);
      else if (each.getContext && each.width && each.height && 4 * each.width * each.height <= MAX_COPIED_BYTES) {
        const copy = new OffscreenCanvas(each.width, each.height).getContext("2d", { willReadFrequently: true });
        copy.drawImage(each, 0, 0);
        given[index] = copy.canvas;
      } else if (name.startsWith("tex") || "byteLength" in each) return null;
    }
    return given;
  }

  function wipeIfNewFrame() {
    if (state.target || isPreserved || wipedFrame === currentFrame()) return;
    wipedFrame = currentFrame();
    if (queue.length > MAX_QUEUED_CALLS) flush(drawWhole, true);
    queue.push({ kind: GL_WIPE, state });
  }

  function recordDraw(kind, run, given) {
    wipeIfNewFrame();
    if (queue.length > MAX_CALLS_OF_A_FRAME) paint();
    queue.push({ kind, run, given, state, sets: null, length: 0, isUnseen: false });
  }

  function deferred(name, run) {
    if (INDEPENDENT.some((names) => names.test(name))) return run;
    if (UNREPEATABLE.test(name)) unrepeatable.add(run);
    if (name === "blitFramebuffer") return (...given) => (wipeIfNewFrame(), paint(), run(...given));
    if (name === "flush") return () => {};
    if (IMMEDIATE.test(name)) return (...given) => (paint(), run(...given));
    if (name === "clear") return (...given) => recordDraw(GL_CLEAR, run, given);
    if (DRAWS.test(name)) return (...given) => recordDraw(GL_DRAW, run, copied(name, given) ?? given);
    const [kind, change] = [REATTACHING.test(name) ? GL_REATTACH : GL_STATE, STATE_CHANGES[name]];
    const overwrites = /^uniform(Matrix)?\d/.test(name) ? overwritesUniform : OVERWRITES[name];
    return (...given) => {
      const changed = change?.(...given);
      if (changed) state = { ...state, ...changed };
      if (queue.length > MAX_CALLS_OF_A_FRAME) paint();
      if (copied(name, given)) {
        const [sets, length] = overwrites?.(...given) ?? NOTHING;
        return void queue.push({ kind, run, given, state, sets, length, isUnseen: false });
      }
      paint();
      paintSource(given.at(-1));
      run(...given);
    };
  }

  function deferAll(owner, originals) {
    for (const name in owner) {
      if (typeof owner[name] !== "function") continue;
      originals[name] = owner[name].bind(owner);
      owner[name] = deferred(name, originals[name]);
    }
  }

  deferAll(gl, real);
  const painter = makePartPainter(gl, real, wipe);
  gl.getExtension = (name) => {
    const extension = real.getExtension(name);
    if (extension && !extensions.has(extension)) deferAll(extension, {});
    if (extension) extensions.add(extension);
    return extension;
  };
  after(gl, ["createShader"], (shader, _, [kind]) => shader && kind === gl.VERTEX_SHADER && shaders.add(shader));
  after(gl, ["linkProgram"], (_, __, [program]) => painter.forget(program));
  gl.shaderSource = (shader, source) => real.shaderSource(shader, shaders.has(shader) ? painter.movable(source) : source);
  // A new size empties the canvas, so what was drawn for the old one must come first.
  for (const side of ["width", "height"]) {
    const { get, set } = Object.getOwnPropertyDescriptor(window.HTMLCanvasElement.prototype, side);
    Object.defineProperty(canvas, side, {
      get,
      set(length) {
        if (length !== get.call(this)) {
          flush(drawWhole, true);
          undrawn = null;
        }
        set.call(this, length);
      },
    });
  }

  return {
    paint,

    // Returns a source for `drawImage` of each part, or nothing once the whole canvas has been drawn.
    paintParts(parts) {
      const isNew = hasWholeFrame();
      if (!(isNew || undrawn) || !painter.suits(parts)) return paint();
      if (!isNew && !queue.some(({ kind }) => kind !== GL_STATE) && painter.has(parts)) return painter.sources();
      if (!isNew && queue.length) return paint();
      const isChecked = painter.begin(parts);
      const draw = isChecked ? (call) => (drawWhole(call), painter.draw(call)) : painter.draw;
      if (isNew) undrawn = lastFrames(flush(draw));
      else redraw(draw);
      if (isChecked) undrawn = null;
      return painter.finish(state, isChecked) ? painter.sources() : paint();
    },
  };
}
