// Makes screenbot's click for the focus give the focus, and do nothing else.
function guardFocus(guard, addEventListener) {
  const LEAST_GAME_SIDE = 100;

  // A frame that comes late to where the click was takes the focus, and passes it on to one in its own middle.
  let focusPoint = null;
  function passFocusOn() {
    const point = focusPoint ?? (window !== top && [innerWidth / 2, innerHeight / 2]);
    if (!point || !document.hasFocus() || document.activeElement?.matches("iframe, canvas, input, textarea")) return;
    const elements = document.elementsFromPoint(...point);
    elements.find((each) => each.matches("iframe, canvas"))?.contentWindow?.focus();
  }
  guard.listen(document, "load", ({ target }) => target.localName === "iframe" && passFocusOn(), true);
  // The browser moves no focus while it is moving one.
  addEventListener("focus", () => window !== top && window.setTimeout(passFocusOn));

  // Gives the focus as a click would, unless the page has chosen an element for it.
  function focus(event) {
    focusPoint = [event.clientX, event.clientY];
    window.focus();
    if (![null, document.body].includes(document.activeElement)) return;
    const canFocus = (each) => each.tabIndex >= 0 || each.hasAttribute?.("tabindex");
    const isSmall = (each) => Math.min(each.offsetWidth, each.offsetHeight) < LEAST_GAME_SIDE; // As a menu's item is.
    const isControl = (each) => each.matches("a, button, input, select, textarea, summary") || isSmall(each);
    const element = event.composedPath().find(canFocus);
    if (element && !isControl(element)) element.focus({ preventScroll: true });
  }

  // The page does not see our click for the focus, which could start the game or lose it.
  function hideClick(event) {
    if (guard.click !== "focus" || !event.isTrusted) return;
    event.stopImmediatePropagation();
    if (event.type === "mousedown") focus(event);
    if (!event.type.startsWith("pointer")) event.preventDefault();
    if (event.type === "click") guard.click = "play";
  }
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(type, hideClick, true);

  // The pointer rests where that click left it. Until it moves on, it must not choose a menu's item by hovering.
  let [restingAt, hasMoved] = [null, false];
  function hideResting(event) {
    if (!event.isTrusted) return;
    const place = `${Math.floor(event.clientX)} ${Math.floor(event.clientY)}`;
    if (guard.click === "focus") [restingAt, hasMoved] = [place, false];
    hasMoved ||= place !== (restingAt ??= place) || event.buttons > 0;
    if (!hasMoved || guard.click === "focus") event.stopImmediatePropagation();
  }
  for (const device of ["mouse", "pointer"]) {
    for (const change of ["over", "enter", "move"]) addEventListener(device + change, hideResting, true);
  }
}
