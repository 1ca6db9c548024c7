// Returns where a page's elements lie in the window. The game's state is not read.
(() => {
  const layout = { canvases: [], frames: [], links: [], buttons: [], boxes: [] };

  function visit(root, x, y) {
    for (const element of root.querySelectorAll("*")) {
      if (!element.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true })) continue;
      const { left, top, width, height } = element.getBoundingClientRect();
      const style = element.ownerDocument.defaultView.getComputedStyle(element);
      const [inLeft, inTop] = [x + left + element.clientLeft, y + top + element.clientTop];
      const box = [x + left, y + top, width, height].map(Math.round);
      const zoom = width / element.offsetWidth || 1;
      const inside = [inLeft, inTop, zoom * element.clientWidth, zoom * element.clientHeight].map(Math.round);
      const isLarge = width >= 100 && height >= 100;
      if (element.matches("a[href]:not([href^='#'], [href^='javascript:' i]), form[action]")) {
        // An inline link's own box may leave out the picture in it.
        for (const part of [element, ...element.querySelectorAll("*")]) {
          const each = part.getBoundingClientRect();
          layout.links.push([x + each.left, y + each.top, each.width, each.height].map(Math.round));
        }
      } else if (element.matches("canvas") && isLarge) layout.canvases.push(inside);
      else if (element.matches("iframe") && isLarge) layout.frames.push(inside);
      else if (isLarge) layout.boxes.push(box);
      const isButton = element.matches("button, input[type=button], [role=button], [onclick]");
      if ((isButton || style.cursor === "pointer") && width >= 12 && height >= 12) layout.buttons.push(box);
      if (element.shadowRoot) visit(element.shadowRoot, x, y);
      if (element.contentDocument) visit(element.contentDocument, inLeft, inTop);
    }
  }

  visit(document, 0, 0);
  return { ...layout, size: [innerWidth, innerHeight] };
})();
