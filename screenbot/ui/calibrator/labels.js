// Put each label beside its box, where it covers neither the score nor another label.
import { size, zoom } from "./zoom.js";

const GAP = 3; // This is in the screen's pixels.

function overlap([x1, y1, width1, height1], [x2, y2, width2, height2]) {
  return x1 < x2 + width2 && x2 < x1 + width1 && y1 < y2 + height2 && y2 < y1 + height1;
}

// Each label is a text element and the box that it names. One that fits nowhere is hidden.
export function placeLabels(labels, scoreArea) {
  const taken = scoreArea ? [scoreArea] : [];
  const gap = GAP / zoom;
  for (const { text, box: [x, y, width, height] } of labels) {
    text.setAttribute("x", 0);
    text.setAttribute("y", 0);
    const own = text.getBBox();
    const left = Math.max(0, Math.min(x + gap, size[0] - own.width));
    const [above, below, inside] = [y - gap - own.height, y + height + gap, y + height - gap - own.height];
    const places = [[left, above], [left, below], [x + width + gap, y], [left, inside]];
    const isShown = ([x, y]) => y >= 0 && y + own.height <= size[1] && x <= size[0] - own.width;
    const isFree = (place) => !taken.some((each) => overlap(each, [...place, own.width, own.height]));
    const place = places.find((each) => isShown(each) && isFree(each));
    text.setAttribute("visibility", place ? "visible" : "hidden");
    if (!place) continue;
    text.setAttribute("x", place[0] - own.x);
    text.setAttribute("y", place[1] - own.y);
    taken.push([...place, own.width, own.height]);
  }
}
