// Advances CSS animations and transitions by our clock, as games also use them as timers.
function makeAnimations(clock, guard) {
  const EVENTS = ["animationstart", "animationiteration", "animationend", "transitionrun", "transitionstart", "transitionend"];
  const rates = new WeakMap();
  const unstarted = new WeakSet();
  const [begun, announced] = [new WeakSet(), new WeakSet()];
  const roots = new Set();
  let movedAt = null;

  function announce(animation, what) {
    const { animationName, transitionProperty: propertyName, effect } = animation;
    if (!animationName && !propertyName) return;
    const window = effect.target.ownerDocument.defaultView;
    const kind = animationName ? "Animation" : "Transition";
    const [type, oldType] = [(kind + what).toLowerCase(), `webkit${kind}${what}`];
    const { delay, duration, localTime } = effect.getComputedTiming();
    const elapsedTime = (what === "End" && propertyName ? duration : Math.max(0, localTime - delay)) / 1000;
    const details = { bubbles: true, animationName, propertyName, elapsedTime, pseudoElement: effect.pseudoElement ?? "" };
    // A listener for the old name is called only where there is none for the new one.
    const hearsOnlyOld = [...lineage(effect.target), window.document, window].some(
      (each) => guard.hears(each, oldType) && !guard.hears(each, type),
    );
    effect.target.dispatchEvent(new window[`${kind}Event`](type, details));
    if (hearsOnlyOld) effect.target.dispatchEvent(new window[`${kind}Event`](oldType, details));
  }

  // The browser would send this with its next real frame.
  function sendFinish(animation) {
    animation.dispatchEvent(new AnimationPlaybackEvent("finish", { currentTime: animation.currentTime }));
  }

  function announceStart(animation, time, delay) {
    if (!announced.has(animation) && animation.transitionProperty) announce(animation, "Run");
    announced.add(animation);
    if (begun.has(animation) || time < delay) return;
    begun.add(animation);
    announce(animation, "Start");
  }

  // A rate of zero stops an animation. Pausing it would override the page's `animation-play-state`.
  function move(animation, elapsed, isFrame) {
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
    if (isFrame) announceStart(animation, time, delay);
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
      for (const type of EVENTS) guard.listen(root.defaultView ?? root, type, holdBack, true);
    },

    adopt({ Element }) {
      const holdBack = (event) => event.isTrusted && event.stopImmediatePropagation();
      after(Element.prototype, ["animate"], (animation) => {
        guard.listen(animation, "finish", holdBack);
        after(animation, ["finish"], () => clock.at(clock.now(), () => sendFinish(animation)));
      });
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
        for (const animation of root.getAnimations()) moved = move(animation, elapsed, true) || moved;
      }
      return moved;
    },
  };
}
