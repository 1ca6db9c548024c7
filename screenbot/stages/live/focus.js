// Gives the focus to what a click at a point would give it to, also in a frame or a shadow tree.
function focusAt(x, y, page = document) {
  let target = page.elementFromPoint(x, y);
  const inner = target?.shadowRoot?.elementFromPoint(x, y);
  if (inner) target = inner;
  if (target?.contentWindow) {
    target.contentWindow.focus();
    const { left, top } = target.getBoundingClientRect();
    if (target.contentDocument) focusAt(x - left, y - top, target.contentDocument);
    return;
  }
  for (; target; target = target.parentElement ?? target.getRootNode().host) {
    if (target.tabIndex >= 0 || target.hasAttribute("tabindex")) return target.focus({ preventScroll: true });
  }
}
