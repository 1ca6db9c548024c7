// Key and mouse events, as the browser would send them. `toWindow` maps a point of the game to the window.
function makeInput(keys, toWindow) {
  const inner = (element) => element.shadowRoot ?? element.contentDocument;

  function send(target, kind, type, details) {
    const view = target.ownerDocument.defaultView;
    return target.dispatchEvent(new view[kind](type, { bubbles: true, cancelable: true, composed: true, view, ...details }));
  }

  function focused() {
    let element = document.activeElement ?? document.documentElement;
    while (inner(element)?.activeElement) element = inner(element).activeElement;
    return element;
  }

  function sendKey(change, name) {
    const [key, code, keyCode] = keys[name];
    const details = { key, code, keyCode, which: keyCode, repeat: change === "repeat" };
    const allowed = send(focused(), "KeyboardEvent", change === "up" ? "keyup" : "keydown", details);
    const charCode = key === "Enter" ? keyCode : key.length === 1 ? key.charCodeAt(0) : 0;
    if (change !== "up" && allowed && charCode) {
      send(focused(), "KeyboardEvent", "keypress", { ...details, charCode, keyCode: charCode, which: charCode });
    }
    // A browser does this itself only for real keys.
    const presses = change === "up" ? key === " " : key === "Enter";
    if (presses && allowed && focused().matches("button, input[type=button]")) focused().click();
  }

  // The element under a point, and the point in that element's own frame.
  function hit(point) {
    let [clientX, clientY] = toWindow(point);
    let target = document.elementFromPoint(clientX, clientY) ?? document.documentElement;
    while (inner(target)) {
      const [left, top] = target.contentDocument ? contentBox(target) : [0, 0];
      const within = inner(target).elementFromPoint(clientX - left, clientY - top);
      if (!within || within === target) break;
      [target, clientX, clientY] = [within, clientX - left, clientY - top];
    }
    return { target, clientX, clientY };
  }

  function focus(target) {
    target.ownerDocument.defaultView.focus();
    for (let element = target; element; element = element.parentElement ?? element.getRootNode().host) {
      if (element.tabIndex >= 0 || element.hasAttribute("tabindex")) return element.focus({ preventScroll: true });
    }
    target.ownerDocument.activeElement?.blur();
  }

  let pressed = null;
  function sendClick(change, point) {
    const { target, clientX, clientY } = hit(point);
    const details = { clientX, clientY, pointerId: 1, pointerType: "mouse", isPrimary: true };
    const both = (type, buttons) => {
      send(target, "PointerEvent", `pointer${type}`, { ...details, buttons });
      return send(target, "MouseEvent", `mouse${type}`, { ...details, buttons });
    };
    if (change === "down") {
      both("move", 0);
      if (both("down", 1)) focus(target);
      pressed = target;
    } else {
      both("up", 0);
      let clicked = target;
      while (clicked && !clicked.contains(pressed)) clicked = clicked.parentElement;
      if (clicked) send(clicked, "PointerEvent", "click", { ...details, detail: 1 });
    }
  }

  return {
    adopt(window) {
      // Only a real pointer can be captured, and asking for ours would throw.
      window.Element.prototype.setPointerCapture = window.Element.prototype.releasePointerCapture = () => {};
      // A dialog would wait for a person.
      window.alert = window.prompt = () => null;
      window.confirm = () => true;
    },

    elementAt: (point) => hit(point).target,
    focusAt: (point) => focus(hit(point).target),
    send: (change, button) => (typeof button === "string" ? sendKey : sendClick)(change, button),
  };
}
