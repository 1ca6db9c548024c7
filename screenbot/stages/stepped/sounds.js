// Sounds are not played, but they load and end when they would have, as a game may wait for either.
function makeSounds(clock, loading) {
  const LOAD_EVENTS = ["loadedmetadata", "loadeddata", "canplay", "canplaythrough"];
  const POLL_MS = 2;
  const watched = new WeakSet();
  const awaited = new WeakSet();
  const durations = new Map();

  // The clock waits only for a sound whose loading the page follows, as most pages do not.
  function followLoading(window) {
    const { prototype } = window.HTMLMediaElement;
    const readyState = Object.getOwnPropertyDescriptor(prototype, "readyState").get;
    const isLoading = (sound) =>
      readyState.call(sound) < sound.HAVE_ENOUGH_DATA &&
      !sound.error &&
      (sound.networkState === sound.NETWORK_LOADING || (sound.networkState === sound.NETWORK_IDLE && sound.preload !== "none"));

    async function wait(sound) {
      if (sound.preload === "metadata") sound.preload = "auto";
      do await loading.sleep(POLL_MS);
      while (isLoading(sound));
      awaited.delete(sound);
    }

    function watch(sound) {
      if (sound?.localName !== "audio") return;
      watched.add(sound);
      if (awaited.has(sound)) return;
      awaited.add(sound);
      loading.hold(wait(sound));
    }

    const watchAgain = (_, sound) => watched.has(sound) && watch(sound);
    const audio = window.HTMLAudioElement.prototype;
    after(audio, ["addEventListener"], (_, sound, [type]) => LOAD_EVENTS.includes(type) && watch(sound));
    for (const type of LOAD_EVENTS) afterAccess(window.HTMLElement.prototype, `on${type}`, "set", (_, sound) => watch(sound));
    afterAccess(prototype, "readyState", "get", (_, sound) => watched.has(sound) || watch(sound));
    afterAccess(prototype, "src", "set", watchAgain);
    after(audio, ["load", "setAttribute", "appendChild"], watchAgain);
    return readyState;
  }

  function replacePlaying(window, readyState) {
    const TIME_UPDATE_MS = 250;
    const NEW_PLAYER = { position: 0, since: null, duration: Infinity, isPaused: true, hasEnded: false };
    const players = new WeakMap();
    const { prototype } = window.HTMLAudioElement;

    async function durationOf(sound) {
      if (durations.has(sound.src)) return durations.get(sound.src);
      if (!readyState.call(sound) && !sound.error && sound.networkState !== sound.NETWORK_EMPTY) {
        if (sound.preload === "none") sound.preload = "metadata";
        // A sound whose sources have all failed sends no further event.
        if (sound.networkState === sound.NETWORK_NO_SOURCE) await loading.hold(loading.sleep(POLL_MS));
        if (!readyState.call(sound) && sound.networkState !== sound.NETWORK_NO_SOURCE) await loading.event(sound, "loadedmetadata");
      }
      if (sound.src) durations.set(sound.src, sound.duration);
      return sound.duration;
    }

    // A player that is `since` some time is playing, and was at `position` seconds then.
    function playerOf(sound) {
      if (!players.has(sound)) players.set(sound, { ...NEW_PLAYER });
      return players.get(sound);
    }

    function positionOf(sound) {
      const { position, since, duration } = playerOf(sound);
      const seconds = since === null ? position : position + (sound.playbackRate * (clock.now() - since)) / 1000;
      return sound.loop ? seconds % duration : Math.min(seconds, duration);
    }

    function send(sound, ...types) {
      for (const type of types) sound.dispatchEvent(new window.Event(type));
    }

    function playFrom(sound, position) {
      const player = Object.assign(playerOf(sound), { position, since: clock.now() });
      const left = sound.loop ? Infinity : (1000 * (player.duration - position)) / sound.playbackRate;
      clock.cancel(player.timer);
      player.timer = clock.at(clock.now() + Math.min(left, TIME_UPDATE_MS), () => {
        if (left > TIME_UPDATE_MS) return playFrom(sound, positionOf(sound)), send(sound, "timeupdate");
        Object.assign(player, { position: player.duration, since: null, isPaused: true, hasEnded: true });
        send(sound, "timeupdate", "pause", "ended");
      });
    }

    function stop(sound, position) {
      clock.cancel(playerOf(sound).timer);
      Object.assign(playerOf(sound), { position, since: null, isPaused: true });
    }

    prototype.pause = function () {
      if (!playerOf(this).isPaused) clock.at(clock.now(), () => send(this, "pause"));
      stop(this, positionOf(this));
    };
    prototype.play = async function () {
      const player = playerOf(this);
      if (!player.isPaused) return;
      Object.assign(player, { isPaused: false, hasEnded: false, position: player.hasEnded ? 0 : player.position });
      const duration = await durationOf(this);
      if (player.isPaused || player.since !== null) return;
      if (!(duration > 0)) return stop(this, 0);
      player.duration = duration;
      playFrom(this, player.position);
      clock.at(clock.now(), () => send(this, "play", "playing"));
    };
    after(prototype, ["load"], (_, sound) => stop(sound, 0));
    afterAccess(window.HTMLMediaElement.prototype, "src", "set", (_, sound) => stop(sound, 0));
    Object.defineProperties(prototype, {
      paused: { get() { return playerOf(this).isPaused; } },
      ended: { get() { return playerOf(this).hasEnded; } },
      currentTime: {
        get() { return positionOf(this); },
        set(seconds) {
          const player = Object.assign(playerOf(this), { position: Number(seconds), hasEnded: false });
          if (player.since !== null) playFrom(this, player.position);
          clock.at(clock.now(), () => send(this, "seeked"));
        },
      },
    });
  }

  // Makes a Web Audio source send `ended` by our clock, in place of playing.
  function timeSource(window, source) {
    const { context } = source;
    let [naturalEnd, timer, hasEnded] = [Infinity, null, false];
    function endAt(seconds) {
      window.clearTimeout(timer);
      if (hasEnded || !Number.isFinite(seconds)) return;
      const end = () => (hasEnded = true) && source.dispatchEvent(new window.Event("ended"));
      timer = window.setTimeout(end, 1000 * (seconds - context.currentTime));
    }
    return {
      start(when = 0, offset = 0, duration = Infinity) {
        const length = source.buffer && !source.loop ? source.buffer.duration - offset : Infinity;
        naturalEnd = Math.max(when, context.currentTime) + Math.min(length, duration) / (source.playbackRate?.value ?? 1);
        endAt(naturalEnd);
      },
      stop: (when = 0) => endAt(Math.min(when, naturalEnd)),
    };
  }

  function replaceAudioContext(window) {
    class SilentContext extends window.OfflineAudioContext {
      #began = clock.now();
      baseLatency = 0.01;
      outputLatency = 0;
      constructor({ sampleRate = 44100 } = {}) {
        super(2, 1, sampleRate);
      }
      getOutputTimestamp() {
        return { contextTime: this.currentTime, performanceTime: clock.now() };
      }
      createMediaStreamDestination() {
        return Object.assign(this.createGain(), { stream: new window.MediaStream() });
      }
      createMediaStreamSource() {
        return this.createGain();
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
    }
    window.AudioContext = SilentContext;

    const timed = new WeakMap();
    const [scheduled, buffered] = [window.AudioScheduledSourceNode.prototype, window.AudioBufferSourceNode.prototype];
    for (const [prototype, name] of [[scheduled, "start"], [scheduled, "stop"], [buffered, "start"]]) {
      const original = prototype[name];
      prototype[name] = function (...given) {
        if (!(this.context instanceof SilentContext)) return original.apply(this, given);
        if (!timed.has(this)) timed.set(this, timeSource(window, this));
        timed.get(this)[name](...given);
      };
    }
  }

  return {
    adopt(window) {
      replacePlaying(window, followLoading(window));
      replaceAudioContext(window);
    },
  };
}
