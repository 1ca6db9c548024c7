// Replaces audio and gamepads, and monitors workers and sockets, as all of these run on the real clock.
function makeDevices(clock, loading) {
  let messages = 0;

  // A sound is not played, but it ends when it would have, as a game may wait for that.
  function replaceSounds(window) {
    const endings = new WeakMap();
    const { prototype } = window.HTMLAudioElement;
    prototype.pause = function () {
      window.clearTimeout(endings.get(this)?.timer);
      endings.delete(this);
    };
    prototype.play = async function () {
      if (endings.has(this) || this.loop) return;
      const ending = {};
      endings.set(this, ending);
      if (!this.readyState && this.networkState !== this.NETWORK_EMPTY && !this.error) {
        this.preload = "metadata";
        await loading.event(this, "loadedmetadata");
      }
      if (endings.get(this) !== ending || !Number.isFinite(this.duration)) return;
      ending.timer = window.setTimeout(() => {
        endings.delete(this);
        this.dispatchEvent(new window.Event("ended"));
      }, 1000 * this.duration);
    };
  }

  function replaceAudioContext(window) {
    window.AudioContext = class extends window.OfflineAudioContext {
      #began = clock.now();
      constructor() {
        super(2, 1, 44100);
      }
      get state() {
        return "running";
      }
      get currentTime() {
        return (clock.now() - this.#began) / 1000;
      }
      async resume() {}
      async suspend() {}
      async close() {}
      createMediaElementSource() {
        return this.createGain();
      }
    };
  }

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
      replaceSounds(window);
      replaceAudioContext(window);
      removeGamepads(window);
    },
  };
}
