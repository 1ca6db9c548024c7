// Key and mouse events, as the browser would send them. `toClient` maps a point of the game to the window.
function installInput(keys, toClient) {
  const COMMON = { bubbles: true, cancelable: true, composed: true, view: window };

  function focused() {
    let element = document.activeElement ?? document.documentElement;
    while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  function sendKey(change, name) {
    const [key, code, keyCode] = keys[name];
    const details = { ...COMMON, key, code, keyCode, which: keyCode, repeat: change === "repeat" };
    const allowed = focused().dispatchEvent(new KeyboardEvent(change === "up" ? "keyup" : "keydown", details));
    const charCode = key === "Enter" ? keyCode : key.length === 1 ? key.charCodeAt(0) : 0;
    if (change !== "up" && allowed && charCode) {
      const typed = { ...details, charCode, keyCode: charCode, which: charCode };
      focused().dispatchEvent(new KeyboardEvent("keypress", typed));
    }
  }

  function elementAt(x, y) {
    let element = document.elementFromPoint(x, y) ?? document.documentElement;
    for (let inner; (inner = element.shadowRoot?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
    return element;
  }

  function sendClick(change, point) {
    const [clientX, clientY] = toClient(point);
    const target = elementAt(clientX, clientY);
    const details = { ...COMMON, clientX, clientY, pointerId: 1, pointerType: "mouse", isPrimary: true };
    const send = (Kind, type, buttons) => target.dispatchEvent(new Kind(type, { ...details, buttons }));
    if (change === "down") {
      send(PointerEvent, "pointermove", 0);
      send(MouseEvent, "mousemove", 0);
      send(PointerEvent, "pointerdown", 1);
      if (send(MouseEvent, "mousedown", 1)) target.focus?.({ preventScroll: true });
    } else {
      send(PointerEvent, "pointerup", 0);
      send(MouseEvent, "mouseup", 0);
      send(PointerEvent, "click", 0);
    }
  }

  // Only a real pointer can be captured, and asking for ours would throw.
  Element.prototype.setPointerCapture = Element.prototype.releasePointerCapture = () => {};
  // A dialog would wait for a person.
  window.alert = window.prompt = () => null;
  window.confirm = () => true;

  return (change, button) => (typeof button === "string" ? sendKey : sendClick)(change, button);
}
