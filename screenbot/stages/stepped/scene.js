// Lists what a page shows where the game lies: its canvases, and the scenery, which is all else that is painted.
// A box is [left, top, width, height].

const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];
const styleOf = (element, part) => element.ownerDocument.defaultView.getComputedStyle(element, part);
const frameOf = (element) => element.ownerDocument.defaultView?.frameElement;
const parentOf = (element) => element.parentElement ?? element.getRootNode().host ?? frameOf(element);

// Returns the element's box in its own frame, without its border and padding.
function contentBox(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const [style, zoom] = [styleOf(element), width / element.offsetWidth || 1];
  const [west, north, east, south] = ["Left", "Top", "Right", "Bottom"].map(
    (side) => zoom * (parseFloat(style[`border${side}Width`]) + parseFloat(style[`padding${side}`])),
  );
  return [left + west, top + north, width - west - east, height - north - south];
}

function inWindow(element, [left, top, width, height]) {
  const frame = frameOf(element);
  if (!frame) return [left, top, width, height];
  const [x, y] = contentBox(frame);
  return inWindow(frame, [left + x, top + y, width, height]);
}

function* elementsOf(root) {
  for (const element of root.querySelectorAll("*")) {
    if (!element.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true })) continue;
    yield element;
    const inner = element.shadowRoot ?? element.contentDocument;
    if (inner) yield* elementsOf(inner);
  }
}

function lineage(element) {
  return element ? [element, ...lineage(parentOf(element))] : [];
}

const opacityOf = (element) => lineage(element).reduce((product, each) => product * styleOf(each).opacity, 1);

// `region` is the game's box in the window, and `size` its size in its own pixels.
function surveyScene(elements, region, size) {
  const APPEARANCE_STYLES = ["color", "background", "border", "boxShadow", "font", "transform", "filter", "fill", "zIndex"];
  const CLEAR = "rgba(0, 0, 0, 0)";
  // This matches the usual ways to hide a text from all but screen readers.
  const CLIPPED_AWAY = /rect\((\dpx)(, \1){3}\)|inset\((50|100)%\)|polygon\((0px 0px(, )?)+\)/;
  const game = [0, 0, ...size];

  function inGame(element, box) {
    const [left, top, width, height] = inWindow(element, box);
    const [x, y] = [size[0] / region[2], size[1] / region[3]];
    const exact = [(left - region[0]) * x, (top - region[1]) * y, width * x, height * y];
    return exact.map((number) => Math.round(number * 64) / 64);
  }

  function outline(element, thing = element) {
    const { left, top, width, height } = thing.getBoundingClientRect();
    return inGame(element, [left, top, width, height]);
  }

  // Returns what an element paints, or null if it paints nothing itself.
  function paintOf(element) {
    const style = styleOf(element);
    if (CLIPPED_AWAY.test(style.clipPath + (style.position === "absolute" ? style.clip : ""))) return null;
    const texts = [...element.childNodes].filter((node) => node.nodeType === node.TEXT_NODE && node.data.trim());
    const extras = ["::before", "::after"].map((part) => styleOf(element, part).content).filter((each) => each !== "none");
    const isFlat = style.backgroundImage === "none" && !extras.length && !element.matches("img, input, svg *");
    const isBare = isFlat && style.backgroundColor === CLEAR && style.borderWidth === "0px";
    if (isBare && (!texts.length || element.localName === "canvas")) return null;
    const range = element.ownerDocument.createRange();
    range.selectNodeContents(element);
    const isPage = element.matches("html, body"); // Their background reaches beyond their box.
    const box = isPage ? game : outline(element, isBare ? range : element);
    const content = [texts.map((node) => node.data), extras, element.currentSrc, element.value, element.checked];
    const appearance = JSON.stringify([box, opacityOf(element), content, APPEARANCE_STYLES.map((name) => style[name])]);
    return { element, box, appearance, colour: isFlat && (!texts.length || element.localName === "canvas") && style.backgroundColor };
  }

  function isUpright(canvas) {
    return lineage(canvas).every((element) => {
      const { transform, rotate, scale, mixBlendMode } = styleOf(element);
      const { a, b, c, d } = new DOMMatrixReadOnly(transform);
      const isTurned = a <= 0 || d <= 0 || b || c || rotate !== "none" || scale.includes("-");
      return !isTurned && mixBlendMode === "normal";
    });
  }

  // Returns the filters that act on an element, in their order.
  function filterOf(element) {
    const filters = lineage(element).map((each) => styleOf(each).filter);
    return filters.filter((filter) => filter !== "none").join(" ") || "none";
  }

  // Returns whether a frame shows all of the game, as it is and with nothing of this page over it.
  function showsAlone([frame, [left, top, width, height], filter]) {
    const holdsGame = left <= 0 && top <= 0 && left + width >= size[0] && top + height >= size[1];
    const isZoomed = Math.abs(frame.getBoundingClientRect().width - frame.offsetWidth) >= 1;
    if (!holdsGame || isZoomed || filter !== "none" || opacityOf(frame) < 1 || !isUpright(frame)) return false;
    function isBehind(element) {
      const [own, other] = [element, frame].map((each) => each.getBoundingClientRect());
      const middle = (low, high) => (Math.max(own[low], other[low]) + Math.min(own[high], other[high])) / 2;
      const stack = frame.ownerDocument.elementsFromPoint(middle("left", "right"), middle("top", "bottom"));
      return stack.includes(frame) && stack.indexOf(element) > stack.indexOf(frame);
    }
    const around = lineage(frame);
    const shown = [...placed.map(([element, box]) => ({ element, box })), ...elements.map(paintOf)];
    return shown.every((each) => !each || around.includes(each.element) || !overlap(each.box, game) || isBehind(each.element));
  }

  const isOpaque = (element) => element.localName === "video" || (element.contentWindow && !element.contentDocument);
  const depth = ([canvas]) => parseInt(styleOf(canvas).zIndex) || (styleOf(canvas).position === "static" ? 0 : 0.5);
  const placed = elements
    .filter((element) => element.localName === "canvas" || isOpaque(element))
    .map((element) => [element, inGame(element, contentBox(element)), filterOf(element)])
    .filter(([, box]) => box[2] > 0 && box[3] > 0 && overlap(box, game));
  // The scenery accounts for a canvas that is see-through, unless another canvas shows through it.
  const isAlone = (element, box) => placed.every(([other, each]) => other === element || !overlap(box, each));
  const canvases = placed.filter(
    ([element, box]) => !isOpaque(element) && isUpright(element) && (opacityOf(element) === 1 || isAlone(element, box)),
  );
  canvases.sort((a, b) => depth(a) - depth(b));
  if (!canvases.length) return { canvases, soleFrame: placed.find(showsAlone)?.[0] };

  const props = elements.map(paintOf).filter((prop) => prop && overlap(prop.box, game));
  const behind = lineage(canvases[0][0]);
  const painted = props.filter(({ colour }) => colour !== CLEAR);
  const isPlain =
    `${canvases[0][1]}` === `${game}` &&
    canvases.every(([element]) => opacityOf(element) === 1) &&
    (window === top || painted.length > 0) && // A parent shows through a frame with no colour of its own.
    painted.every(({ element, colour }) => colour && behind.includes(element));
  // Only filters that act on each pixel alone can be applied to subsampled pixels, and none to a covered canvas.
  const isUnreadable = (filter) => filter !== "none" && (!isPlain || /blur|drop-shadow|url/.test(filter));
  if (canvases.some(([, , filter]) => isUnreadable(filter))) return { canvases: [] };
  const blending = elements.filter((element) => {
    const { backdropFilter, mixBlendMode } = styleOf(element);
    return backdropFilter !== "none" || mixBlendMode !== "normal";
  });
  return {
    canvases,
    // These boxes can change with no change to the document, so they need a screenshot.
    unreadable: [...placed.filter((each) => !canvases.includes(each)).map(([, box]) => box), ...blending.map((each) => outline(each))],
    // If the scenery is only flat colours behind the canvases, this lists them and their filters from the bottom up.
    backdrop: isPlain ? painted.map(({ element, colour }) => [colour, filterOf(element)]) : null,
    // This maps the appearance of each element to its box.
    scenery: new Map([
      ...props.map(({ appearance, box }) => [appearance, box]),
      ...canvases.map(([element, box]) => [`${box} ${opacityOf(element)}`, box]),
    ]),
  };
}
