// Dispatches a key inside the page where that cannot be told from a real one, as a real one takes far longer.
function makeKeyboard(keys, trustsOnlyRealKeys, frames) {
  const CONTROLS = "a[href], button, input, select, textarea, summary, audio, video, iframe, embed, object";

  function focused() {
    let element = document.activeElement ?? document.documentElement;
    for (let inner; (inner = (element.shadowRoot ?? element.contentDocument)?.activeElement); ) element = inner;
    return element;
  }

  // A real key can act on a control, and Escape can close a dialog. Elsewhere it would only scroll the page.
  function hasDefaultAction(key, target) {
    return key === "Escape" || target.isContentEditable || target.matches(CONTROLS);
  }

  function send(target, type, details) {
    const view = target.ownerDocument.defaultView;
    return target.dispatchEvent(new view.KeyboardEvent(type, { bubbles: true, cancelable: true, composed: true, view, ...details }));
  }

  return {
    // A script or a frame that arrives later has not been searched for `isTrusted`.
    added(element) {
      trustsOnlyRealKeys ||= element.matches("script, iframe") || element.querySelector("iframe") !== null;
    },

    // Returns false if the key must be a real one. A frame of another origin answers by a promise.
    send(change, name) {
      const [key, code, keyCode] = keys[name];
      const target = focused();
      if (frames.has(target) && !trustsOnlyRealKeys) return frames.call(target, "sendKey", change, name);
      if (trustsOnlyRealKeys || hasDefaultAction(key, target)) return false;
      const details = { key, code, keyCode, which: keyCode, repeat: change === "repeat" };
      const allowed = send(target, change === "up" ? "keyup" : "keydown", details);
      const charCode = key === "Enter" ? keyCode : key.length === 1 ? key.charCodeAt(0) : 0;
      if (change !== "up" && allowed && charCode) {
        send(focused(), "keypress", { ...details, charCode, keyCode: charCode, which: charCode });
      }
      return true;
    },
  };
}
