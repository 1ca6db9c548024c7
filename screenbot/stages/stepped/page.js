// Combines the parts into `screenbot`, the one object that the stepped stage calls.
function install({ seed, start, size, keys, focus, keepsStorage }) {
  if (window !== top) {
    // Frames share the page's clock. One from another origin has no `frameElement`, and is out of reach.
    if (frameElement) frameElement.ownerDocument.defaultView.screenbot?.adopt(window);
    return;
  }
  // A browser lets promises settle after each task. It cannot be asked to here, so they get this many turns.
  const PROMISE_TURNS = 12;
  const link = makeLink();
  const loading = makeLoading();
  const clock = makeClock(seed, start, afterTask);
  const animations = makeAnimations(clock);
  const devices = makeDevices();
  const sounds = makeSounds(clock, loading);
  const reader = makeCanvasReader();
  const pixels = makePixelReader(size, reader);
  const input = makeInput(keys, pixels.toWindow);
  const documents = new Set();
  const { navigation } = window; // A game may overwrite this global.

  async function afterTask() {
    for (let turn = 0; turn < PROMISE_TURNS; turn++) await null;
    if (loading.pending.size) await settle();
  }

  async function settle() {
    await loading.settle();
    for (const each of documents) await each.fonts.ready;
    pixels.changed();
  }

  const observer = new MutationObserver((changes) => {
    pixels.changed();
    for (const { addedNodes } of changes) {
      for (const node of addedNodes) {
        if (node.matches && node.ownerDocument.readyState === "complete") loading.added(node);
      }
    }
  });

  function watch(root) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    animations.watch(root);
    return root;
  }

  const adopted = new WeakSet();
  function adopt(window) {
    documents.add(watch(window.document));
    window.addEventListener("load", () => loading.preloadStyles(window.document));
    // A frame's first page may take over the window of the blank one before it.
    if (adopted.has(window.Element)) return;
    adopted.add(window.Element);
    if (window !== top) Object.defineProperty(window, "screenbot", { value: { adopt } });
    for (const part of [loading, clock, sounds, devices, reader, input]) part.adopt(window);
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

  // A page that reloads or leaves would do so on the real clock, so the stage does it for the page.
  let destination = null;
  function holdNavigation(event) {
    if (event.destination.sameDocument || !event.cancelable) return;
    event.preventDefault();
    if (event.downloadRequest === null) destination = event.destination.url;
  }

  const screenbot = {
    adopt,
    asJson: link.asJson,
    connect: (address) => link.connect(address, screenbot),
    cover: pixels.cover,
    setScenery: pixels.setScenery,
    messages: devices.messages,

    async selectGame(where) {
      await window.screenbotLoaded; // A page may make the stage wait for a promise of its own.
      await settle();
      if (!pixels.selectGame(where)) return false;
      input.focusAt(focus);
      navigation.addEventListener("navigate", holdNavigation);
      return true;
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
      const element = input.elementAt(focus);
      if (!element.contentWindow || element.contentDocument) return null;
      return { address: element.src, size: contentBox(element).slice(2).map(Math.round) };
    },

    async step(events, end, areas) {
      for (const [time, kind, detail] of events) {
        await clock.runUntil(time);
        if (kind === "frame") {
          reader.frame();
          await clock.frame(detail);
          if (animations.frame()) pixels.changed();
        } else input.send(kind, detail);
        await afterTask();
      }
      await clock.runUntil(end);
      if (destination) {
        const leaving = { destination, region: pixels.region() };
        destination = null;
        return leaving;
      }
      if (!areas.length) return new Uint8Array();
      window.screenbotPaint?.(); // A page may defer its painting until a capture.
      return pixels.capture(areas);
    },
  };
  Object.defineProperty(window, "screenbot", { value: screenbot });
}
