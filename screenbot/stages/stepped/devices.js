// Removes gamepads, and monitors sockets and observers, as all of these run on the real clock.
function makeDevices() {
  let messages = 0;
  let isObserving = false;

  function removeGamepads(window) {
    window.navigator.getGamepads = () => [];
    const { addEventListener } = window.EventTarget.prototype;
    window.addEventListener = function (type, ...given) {
      if (!String(type).startsWith("gamepad")) addEventListener.call(this ?? window, type, ...given);
    };
  }

  // These are called only in a real frame, so a page that has one needs real frames.
  function noteObservers(window) {
    for (const { prototype } of [window.ResizeObserver, window.IntersectionObserver]) {
      after(prototype, ["observe"], () => (isObserving = true));
    }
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
    isObserving: () => isObserving,

    adopt(window) {
      countMessages(window);
      removeGamepads(window);
      noteObservers(window);
    },
  };
}
