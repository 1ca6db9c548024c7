// Dispatches key and mouse events as the browser would. `toWindow` maps a point of the game to the window.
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

  // Returns the element under a point, and the point in that element's own frame.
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

  const ancestors = (element) => (element ? [element, ...ancestors(element.parentElement)] : []);
  const POINTER = { pointerId: 1, pointerType: "mouse", isPrimary: true };
  let [hovered, pressed, last, isDown] = [null, null, null, false];
  // A request to capture the pointer takes effect just before the next pointer event.
  let [captor, requestedCaptor] = [null, null];

  // A browser sends all the pointer events of a crossing, and then the mouse events.
  function cross(target, details, button) {
    const from = hovered?.isConnected ? hovered : null;
    if (target === from) return;
    const [left, entered] = [ancestors(from), ancestors(target)];
    const local = { bubbles: false, cancelable: false, composed: false };
    for (const [kind, prefix] of [["PointerEvent", "pointer"], ["MouseEvent", "mouse"]]) {
      const common = { ...details, button: prefix === "pointer" ? button : 0 };
      const [leaving, entering] = [{ ...common, relatedTarget: target }, { ...common, relatedTarget: from }];
      if (from) send(from, kind, `${prefix}out`, leaving);
      for (const each of left) if (!entered.includes(each)) send(each, kind, `${prefix}leave`, { ...leaving, ...local });
      send(target, kind, `${prefix}over`, entering);
      for (const each of entered.toReversed()) if (!left.includes(each)) send(each, kind, `${prefix}enter`, { ...entering, ...local });
    }
    hovered = target;
  }

  function updateCapture(details) {
    if (!requestedCaptor?.isConnected) requestedCaptor = null;
    if (captor === requestedCaptor) return;
    if (captor?.isConnected) send(captor, "PointerEvent", "lostpointercapture", details);
    captor = requestedCaptor;
    if (!captor) return;
    cross(captor, details, details.button);
    send(captor, "PointerEvent", "gotpointercapture", details);
  }

  function sendMouse(change, point) {
    const { target: under, clientX, clientY } = hit(point);
    const button = change === "move" ? -1 : 0;
    const buttons = change === "down" || (change === "move" && pressed) ? 1 : 0;
    const [movementX, movementY] = last ? [clientX - last[0], clientY - last[1]] : [0, 0];
    const details = { ...POINTER, clientX, clientY, buttons, movementX, movementY };
    [last, isDown] = [[clientX, clientY], buttons === 1];
    updateCapture({ ...details, button });
    const target = captor ?? under;
    cross(target, { ...details, buttons: pressed ? 1 : 0 }, button);
    send(target, "PointerEvent", `pointer${change}`, { ...details, button });
    const allowed = send(target, "MouseEvent", `mouse${change}`, { ...details, detail: change === "move" ? 0 : 1 });
    if (change === "down") {
      if (allowed) focus(target);
      pressed = target;
    } else if (change === "up") {
      const clicked = ancestors(target).find((each) => each.contains(pressed));
      [pressed, requestedCaptor] = [null, null];
      updateCapture({ ...details, button });
      if (clicked) send(clicked, "PointerEvent", "click", { ...details, detail: 1 });
      if (target !== under && under.isConnected) cross(under, details, button);
    }
  }

  return {
    adopt(window) {
      // Only a real pointer can be captured, and asking for ours would throw.
      window.Element.prototype.setPointerCapture = function () {
        if (isDown) requestedCaptor = this;
      };
      window.Element.prototype.releasePointerCapture = function () {
        if (requestedCaptor === this) requestedCaptor = null;
      };
      window.Element.prototype.hasPointerCapture = function () {
        return requestedCaptor === this;
      };
      // A dialog would wait for a person.
      window.alert = window.prompt = () => null;
      window.confirm = () => true;
    },

    elementAt: (point) => hit(point).target,
    focusAt: (point) => focus(hit(point).target),
    send: (change, button) => (typeof button === "string" ? sendKey : sendMouse)(change, button),
  };
}
