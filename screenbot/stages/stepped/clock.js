// Replaces a page's time and chance. Nothing happens in the page until `runUntil` or `frame` is called.
function installClock(seed, start) {
  const EPOCH = Date.UTC(2025, 0, 1);
  const RealDate = Date;
  const timers = new Map();
  const animationStarts = new WeakMap();
  let frameCallbacks = new Map();
  let now = start;
  let lastId = 0;

  // The generator is SplitMix32.
  Math.random = () => {
    seed = (seed + 0x9e3779b9) | 0;
    let bits = Math.imul(seed ^ (seed >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
  crypto.getRandomValues = (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.forEach((_, index) => (bytes[index] = Math.random() * 256));
    return array;
  };

  const dateNow = () => EPOCH + Math.floor(now);
  performance.now = () => now;
  RealDate.now = dateNow;
  window.Date = new Proxy(RealDate, {
    construct: (target, given, kind) => Reflect.construct(target, given.length ? given : [dateNow()], kind),
    apply: () => new RealDate(dateNow()).toString(),
  });
  Object.defineProperty(Event.prototype, "timeStamp", { get: () => now });

  function addTimer(repeats, handler, delay, ...given) {
    // At least a millisecond, or a timer that sets itself again would keep time from passing.
    const every = Math.max(1, Math.trunc(delay) || 0);
    const run = typeof handler === "function" ? () => handler.apply(window, given) : () => (0, eval)(handler);
    timers.set(++lastId, { due: now + every, every: repeats ? every : null, run });
    return lastId;
  }
  window.setTimeout = (...given) => addTimer(false, ...given);
  window.setInterval = (...given) => addTimer(true, ...given);
  window.clearTimeout = window.clearInterval = (id) => void timers.delete(id);
  window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
    frameCallbacks.set(++lastId, callback);
    return lastId;
  };
  let running = new Map();
  window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) => {
    frameCallbacks.delete(id);
    running.delete(id);
  };

  // A browser reports a callback's error and goes on.
  function attempt(callback, argument) {
    try {
      callback(argument);
    } catch (error) {
      reportError(error);
    }
  }

  // CSS animations end by our clock, so the browser's own word of it is held back.
  for (const type of ["animationend", "transitionend"]) {
    addEventListener(type, (event) => event.isTrusted && event.stopImmediatePropagation(), true);
  }

  function moveAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.playState === "finished") continue;
      if (animation.playState === "running") animation.pause();
      else if (!animationStarts.has(animation)) continue;
      if (!animationStarts.has(animation)) animationStarts.set(animation, now);
      const elapsed = now - animationStarts.get(animation);
      if (elapsed < animation.effect.getComputedTiming().endTime) animation.currentTime = elapsed;
      else endAnimation(animation);
    }
  }

  function endAnimation(animation) {
    const { animationName, transitionProperty: propertyName, effect } = animation;
    animation.finish();
    const details = { bubbles: true, animationName, propertyName };
    const events = animationName
      ? ["animationend", "webkitAnimationEnd"].map((type) => new AnimationEvent(type, details))
      : ["transitionend", "webkitTransitionEnd"].map((type) => new TransitionEvent(type, details));
    if (animationName || propertyName) events.forEach((event) => effect.target.dispatchEvent(event));
  }

  return {
    runUntil(time) {
      for (;;) {
        let first = null;
        for (const entry of timers) {
          if (entry[1].due <= time && (!first || entry[1].due < first[1].due)) first = entry;
        }
        if (!first) break;
        const [id, timer] = first;
        now = Math.max(now, timer.due);
        if (timer.every) timer.due += timer.every;
        else timers.delete(id);
        attempt(timer.run);
      }
      now = Math.max(now, time);
    },

    frame(due) {
      [running, frameCallbacks] = [frameCallbacks, new Map()];
      for (const callback of running.values()) attempt(callback, due);
      moveAnimations();
    },
  };
}
