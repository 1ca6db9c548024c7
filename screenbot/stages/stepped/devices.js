// Removes gamepads, and monitors workers and sockets, as all of these run on the real clock.
function makeDevices() {
  let messages = 0;

  function removeGamepads(window) {
    window.navigator.getGamepads = () => [];
    const { addEventListener } = window.EventTarget.prototype;
    window.addEventListener = function (type, ...given) {
      if (!String(type).startsWith("gamepad")) addEventListener.call(this ?? window, type, ...given);
    };
  }

  // Our clock cannot control these. Counting their messages tells whether a game keeps time by them.
  function countMessages(window) {
    for (const name of ["Worker", "WebSocket", "EventSource"]) {
      window[name] = class extends window[name] {
        constructor(...given) {
          super(...given);
          this.addEventListener("message", () => messages++);
        }
      };
    }
  }

  return {
    messages: () => messages,

    adopt(window) {
      countMessages(window);
      removeGamepads(window);
    },
  };
}
