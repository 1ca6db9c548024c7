// Lets a mouse play a game that wants a locked pointer or a finger, in the same way live and stepped.
function guardPointer(guard, addEventListener) {
  const { Node, ShadowRoot } = window; // A game may overwrite these globals.
  const later = (run) => window.setTimeout(run);

  // A real lock would be granted on the real clock, and would take the user's pointer. Moves tell how far
  // the pointer went with or without one.
  let locked = null;
  function lock(element) {
    locked = element;
    document.dispatchEvent(new Event("pointerlockchange", { bubbles: true }));
  }
  Object.defineProperty(Document.prototype, "pointerLockElement", { get: () => locked, configurable: true });
  Element.prototype.requestPointerLock = function () {
    return new Promise((resume) => later(() => resume(locked === this || lock(this))));
  };
  Document.prototype.exitPointerLock = () => void later(() => locked && lock(null));

  // The game would no longer be where it was found.
  const refuse = () => Promise.reject(new DOMException("The page is being played by a bot.", "NotAllowedError"));
  Object.assign(Element.prototype, { requestFullscreen: refuse, webkitRequestFullscreen() {}, webkitRequestFullScreen() {} });

  // A drag or a double click would select the page's text, and the highlight would change the picture.
  function keepFromSelecting(event) {
    const [target] = event.composedPath();
    const element = target.nodeType === Node.TEXT_NODE ? target.parentElement : target;
    if (!element?.isContentEditable && !element?.matches?.("input, textarea")) event.preventDefault();
  }
  addEventListener("selectstart", keepFromSelecting, true);
  // That event does not leave a shadow tree.
  addEventListener("pointermove", listenInShadows, true);
  addEventListener("pointerdown", listenInShadows, true);
  function listenInShadows(event) {
    const roots = event.composedPath().filter((each) => each instanceof ShadowRoot);
    for (const root of roots) guard.listen(root, "selectstart", keepFromSelecting, true);
  }

  // The mouse acts as a finger where the page listens for touches, and for nothing that a mouse does.
  function wantsTouch(path) {
    const hears = (target, ...types) => types.some((type) => guard.hears(target, type));
    const touched = path.findIndex((each) => hears(each, "touchstart", "touchend"));
    const hearsMouse = (each, depth) =>
      hears(each, "mousedown", "pointerdown") || (depth <= touched && hears(each, "click", "mouseup"));
    return touched >= 0 && !path.some(hearsMouse);
  }

  let finger = null;
  function sendTouch(type, { clientX, clientY, pageX, pageY, screenX, screenY }) {
    const { target } = finger;
    const changedTouches = [new Touch({ identifier: 0, target, clientX, clientY, pageX, pageY, screenX, screenY })];
    const touches = type === "touchend" ? [] : changedTouches;
    const details = { touches, targetTouches: touches, changedTouches, view: window };
    // A desktop browser calls no handler that was set as a property.
    const listening = new AbortController();
    for (const each of finger.path.filter((each) => Object.hasOwn(each, `on${type}`))) {
      guard.listen(each, type, (event) => each[`on${type}`]?.(event), { signal: listening.signal });
    }
    target.dispatchEvent(new TouchEvent(type, { ...details, bubbles: true, cancelable: true, composed: true }));
    listening.abort();
  }

  addEventListener("mousedown", (event) => {
    const path = event.composedPath();
    finger = wantsTouch(path) ? { target: path[0], path } : null;
    if (finger) sendTouch("touchstart", event);
  }, true);
  addEventListener("mousemove", (event) => finger && sendTouch("touchmove", event), true);
  addEventListener("mouseup", (event) => {
    if (finger) sendTouch("touchend", event);
    finger = null;
  }, true);
}
