// Combines the parts into `screenbot`, the one object that the stepped stage calls.
function install({ seed, start, size, keys, focus, keepsStorage, trustsOnlyRealKeys }) {
  if (window !== top) {
    // Frames share the page's clock. One from another origin has no `frameElement`, and is out of reach.
    if (frameElement) frameElement.ownerDocument.defaultView.screenbot?.adopt(window);
    return;
  }
  // A browser lets promises settle after each task. It cannot be asked to here, so they get this many turns.
  const PROMISE_TURNS = 12;
  const link = makeLink();
  const loading = makeLoading();
  const clock = makeClock(seed, start, afterTask, () => ending || destination);
  const animations = makeAnimations(clock);
  const devices = makeDevices();
  const sounds = makeSounds(clock, loading);
  const reader = makeCanvasReader();
  const pixels = makePixelReader(size, reader);
  const keyboard = makeKeyboard(keys, trustsOnlyRealKeys);
  const documents = new Set();
  const guard = window.screenbotGuard;
  let [isSelected, needsFrame, ending, destination] = [false, false, null, null];

  async function afterTask() {
    pixels.mayHaveChanged();
    for (let turn = 0; turn < PROMISE_TURNS; turn++) await null;
    if (loading.pending.size) await settle();
  }

  async function settle() {
    await loading.settle();
    for (const each of documents) await each.fonts.ready;
    pixels.changed();
  }

  // New text in an element that is not laid out changes nothing on the screen, unless it is a style.
  function canShow({ type, target }) {
    if (type !== "childList" || !target.checkVisibility || target.checkVisibility()) return true;
    return Boolean(target.closest("head, style, svg, select")) || styleOf(target).display === "contents";
  }

  const observer = new MutationObserver((changes) => {
    if (changes.some(canShow)) {
      pixels.changed();
      needsFrame = devices.isObserving();
    }
    for (const { addedNodes, attributeName, target } of changes) {
      if (attributeName === "style") loading.styled(target);
      for (const node of addedNodes) {
        if (!node.matches || node.ownerDocument.readyState !== "complete") continue;
        loading.added(node);
        if (isSelected) keyboard.added(node);
      }
    }
  });

  function watch(root) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    animations.watch(root);
    return root;
  }

  // input.py sends this key after each move of the mouse.
  function hideFlushKey(event) {
    if (event.key !== "F24") return;
    event.stopImmediatePropagation();
    event.preventDefault();
  }

  const adopted = new WeakSet();
  function adopt(window) {
    documents.add(watch(window.document));
    window.addEventListener("load", () => loading.preloadStyles(window.document));
    // These change the picture with no change to the document.
    for (const type of ["mouseover", "mousedown", "mouseup", "input", "focusin", "focusout", "scroll"]) {
      window.addEventListener(type, pixels.restyled, true);
    }
    window.addEventListener("keyup", hideFlushKey, true);
    // A frame's first page may take over the window of the blank one before it.
    if (adopted.has(window.Element)) return;
    adopted.add(window.Element);
    if (window !== top) Object.defineProperty(window, "screenbot", { value: { adopt } });
    for (const part of [loading, clock, sounds, devices, reader]) part.adopt(window);
    const { prototype } = window.Element;
    const { attachShadow } = prototype;
    prototype.attachShadow = function (options) {
      return watch(attachShadow.call(this, { ...options, mode: "open" }));
    };
  }

  // What one episode saves must not reach the next.
  try {
    if (!keepsStorage) [localStorage, sessionStorage].forEach((storage) => storage.clear());
  } catch {
    // Some pages have no storage.
  }
  adopt(window);

  guard.report = (kind) => (ending = ending === "flood" ? ending : kind);
  // A page that reloads or leaves would do so on the real clock, so the stage does it for the page.
  guard.holdsNavigation = (address) => isSelected && Boolean((destination = address ?? location.href));

  function capture(areas) {
    if (!areas.length) return new Uint8Array();
    const reply = pixels.capture(areas);
    if (!ArrayBuffer.isView(reply)) window.screenbotPaint?.(); // A page may defer its painting until a screenshot.
    return reply;
  }

  // Says what the stage must do before the page goes on with the event at `index`.
  function pause(index, need) {
    const reply = { index, ...need, ending, destination, needsFrame, region: pixels.region() };
    [needsFrame, ending, destination] = [false, null, null];
    return reply;
  }

  const screenbot = {
    adopt,
    capture,
    asJson: link.asJson,
    connect: (address) => link.connect(address, screenbot),
    cover: pixels.cover,
    setScenery: pixels.setScenery,
    messages: devices.messages,

    // Returns the game's box in the window, or null if it is not there.
    async selectGame(where) {
      await window.screenbotLoaded; // A page may make the stage wait for a promise of its own.
      await settle();
      animations.freeze();
      isSelected = pixels.selectGame(where);
      return isSelected ? pixels.region() : null;
    },

    // A page that is slow to load may define its own restart function, which returns whether it restarted.
    restart(newSeed) {
      if (!window.screenbotRestart) return false;
      clock.reset(newSeed);
      animations.reset();
      return window.screenbotRestart();
    },

    // Returns the address and size of the frame that holds the game, if it is from another origin.
    foreignFrame() {
      const element = document.elementFromPoint(...pixels.toWindow(focus));
      if (!element?.contentWindow || element.contentDocument) return null;
      return { address: element.src, box: contentBox(element).map(Math.round) };
    },

    // Runs the events and captures the areas, unless it must pause. `resumes` says that real input came first.
    async step(events, end, areas, resumes) {
      if (resumes) await afterTask();
      for (const [index, [time, kind, detail]] of events.entries()) {
        if (!ending && !destination) await clock.runUntil(time);
        if (ending || destination) return pause(index);
        if (kind === "frame") {
          reader.frame();
          await clock.frame(detail);
          if (animations.frame()) pixels.changed();
        } else if (typeof detail === "string" && keyboard.send(kind, detail)) await afterTask();
        else return animations.freeze(), pause(index, { needsInput: true });
        // The handlers of an animation's events may have run.
        if (kind === "frame" && pixels.isStale()) await afterTask();
      }
      if (!ending && !destination) await clock.runUntil(end);
      if (pixels.isStale()) animations.freeze();
      return ending || destination || needsFrame ? pause(events.length) : capture(areas);
    },
  };
  Object.defineProperty(window, "screenbot", { value: screenbot });
}
