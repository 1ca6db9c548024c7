// The browser paints a 2D canvas only when it is read, and drops all that a `clearRect` of the whole canvas
// covers. Many games cover the last frame with a colour or a picture instead, so the canvas is cleared first.
function clearBeforeCovering({ CanvasRenderingContext2D: { prototype }, HTMLImageElement }) {
  const { clearRect, drawImage, fillRect } = prototype;
  const clipped = new WeakSet();
  const solidImages = new Map();

  function isSolid(image) {
    if (!solidImages.has(image.src)) {
      const { naturalWidth: width, naturalHeight: height } = image;
      const sheet = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      sheet.drawImage(image, 0, 0);
      try {
        const pixels = new Uint32Array(sheet.getImageData(0, 0, width, height).data.buffer);
        solidImages.set(image.src, pixels.every((pixel) => pixel >>> 24 === 255));
      } catch {
        solidImages.set(image.src, false); // It is from another site, and cannot be read.
      }
    }
    return solidImages.get(image.src);
  }

  // Returns whether something solid in this box would hide the whole canvas.
  function covers(context, left, top, width, height) {
    if (!(left <= 0 && top <= 0) || clipped.has(context)) return false;
    const { canvas } = context;
    if (!(left + width >= canvas.width && top + height >= canvas.height)) return false;
    const isBlended = context.globalAlpha < 1 || context.globalCompositeOperation !== "source-over";
    return !isBlended && context.filter === "none" && context.getTransform().isIdentity;
  }

  const clear = (context) => clearRect.call(context, 0, 0, context.canvas.width, context.canvas.height);

  after(prototype, ["clip"], (_, context) => clipped.add(context));

  prototype.fillRect = function (left, top, width, height) {
    // The browser gives a colour back in this form only if it is opaque.
    if (covers(this, left, top, width, height) && this.fillStyle[0] === "#") clear(this);
    fillRect.apply(this, arguments);
  };

  prototype.drawImage = function (image, left, top, width, height) {
    const isWholeImage = arguments.length <= 5 && left <= 0 && top <= 0 && image instanceof HTMLImageElement;
    if (isWholeImage && image.complete && image.naturalWidth) {
      const box = [left, top, width ?? image.naturalWidth, height ?? image.naturalHeight];
      if (covers(this, ...box) && isSolid(image)) clear(this);
    }
    drawImage.apply(this, arguments);
  };
}
