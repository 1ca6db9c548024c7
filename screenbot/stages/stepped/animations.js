// Advances CSS animations and transitions by our clock, as games also use them as timers.
function makeAnimations(clock) {
  const EVENTS = ["animationiteration", "animationend", "transitionend"];
  const rates = new WeakMap();
  const unstarted = new WeakSet();
  const roots = new Set();
  let movedAt = null;

  function announce(animation, what) {
    const { animationName, transitionProperty: propertyName, effect } = animation;
    if (!animationName && !propertyName) return;
    const window = effect.target.ownerDocument.defaultView;
    const kind = animationName ? "Animation" : "Transition";
    for (const type of [(kind + what).toLowerCase(), `webkit${kind}${what}`]) {
      effect.target.dispatchEvent(new window[`${kind}Event`](type, { bubbles: true, animationName, propertyName }));
    }
  }

  // A rate of zero stops an animation. Pausing it would override the page's `animation-play-state`.
  function move(animation, elapsed) {
    const { playState, playbackRate, effect } = animation;
    if (playState === "finished" || !effect?.target) return false;
    const isNew = !rates.has(animation) || unstarted.delete(animation);
    if (playbackRate) {
      rates.set(animation, playbackRate);
      animation.playbackRate = 0;
    }
    const rate = rates.get(animation);
    if (playState !== "running" || !rate) return false;
    const { endTime, delay, duration, iterationStart, localTime } = effect.getComputedTiming();
    const time = isNew ? (rate > 0 ? 0 : endTime) : localTime + elapsed * rate;
    const iterationAt = (when) => Math.floor(iterationStart + Math.max(0, when - delay) / duration);
    if (rate > 0 ? time >= endTime : time <= 0) {
      animation.playbackRate = rate;
      animation.finish();
      announce(animation, "End");
    } else {
      animation.currentTime = time;
      if (!isNew && iterationAt(time) > iterationAt(localTime)) announce(animation, "Iteration");
    }
    return true;
  }

  return {
    watch(root) {
      roots.add(root);
      // Once our clock runs, the browser's own animation events would be late duplicates.
      const holdBack = (event) => event.isTrusted && movedAt !== null && event.stopImmediatePropagation();
      for (const type of EVENTS) (root.defaultView ?? root).addEventListener(type, holdBack, true);
    },

    reset() {
      movedAt = null;
      for (const root of roots) if (!root.isConnected) roots.delete(root);
    },

    // Stops the animations that began since the last frame, which would otherwise run on the real clock.
    freeze() {
      for (const root of roots) {
        for (const animation of root.getAnimations()) {
          if (rates.has(animation) || animation.playState !== "running" || !animation.effect?.target) continue;
          move(animation, 0);
          unstarted.add(animation);
        }
      }
    },

    // Advances every animation, and returns whether any moved.
    frame() {
      const elapsed = clock.now() - (movedAt ?? clock.now());
      movedAt = clock.now();
      let moved = false;
      for (const root of roots) {
        for (const animation of root.getAnimations()) moved = move(animation, elapsed) || moved;
      }
      return moved;
    },
  };
}
