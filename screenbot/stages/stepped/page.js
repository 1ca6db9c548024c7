// Combines the parts into `screenbot`, the one object that the stepped stage calls.
function install({ seed, start, size, keys, trustsOnlyRealKeys, importsModules, patienceMs }) {
  // A frame shares the clock of a parent that has its origin. Any other has no `frameElement`.
  if (frameElement) return frameElement.ownerDocument.defaultView.screenbot?.adopt(window);
  const MAX_ENDLESS_LOADS = 2;
  const guard = window.screenbotGuard;
  const link = makeLink();
  const loading = makeLoading(patienceMs);
  const clock = makeClock(seed, start, afterTask, () => ending || destination);
  const frames = makeForeignFrames(clock, start, guard);
  const workers = makeWorkers(clock, loading);
  const animations = makeAnimations(clock, guard);
  const devices = makeDevices();
  const sounds = makeSounds(clock, loading);
  const reader = makeCanvasReader();
  const pixels = makePixelReader(size, reader, frames);
  const keyboard = makeKeyboard(keys, trustsOnlyRealKeys, frames);
  const documents = new Set();
  let [isSelected, isLeaving, needsFrame, ending, destination] = [false, false, false, null, null];
  // The browser delivers a message, and reports an import, only when it is given a turn.
  let givesTurns = importsModules || window !== top;
  const leaveParent = window !== top && serveParent(parentsCalls());

  // A drop-down list or a picker opens in a window of its own, and the browser then draws no frame on demand.
  const PICKERS = "select, input:is([type=color], [type^=date], [type=time], [type=month], [type=week])";
  const keepShut = (event) => event.composedPath().some((each) => each.matches?.(PICKERS)) && event.preventDefault();
  for (const type of ["mousedown", "click"]) guard.listen(window, type, keepShut, true);

  async function afterTask() {
    pixels.mayHaveChanged();
    await settlePromises();
    if (givesTurns || guard.hears(window, "message")) await loading.nextTask();
    if (loading.pending.size) await settle();
  }

  async function settle() {
    const hasLoaded = await loading.settle();
    if (loading.givenUp() >= MAX_ENDLESS_LOADS) {
      throw new Error("it never stops loading, so it can only be played live, with --stage virtual");
    }
    if (hasLoaded) await awaitFonts();
  }

  async function awaitFonts() {
    for (const each of documents) if (each.defaultView) await each.fonts.ready;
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
    frames.dropRemoved();
    for (const { addedNodes, attributeName, target } of changes) {
      if (target.localName === "iframe" && ["src", "srcdoc"].includes(attributeName)) loading.awaitFrame(target);
      if (attributeName === "style") loading.styled(target);
      for (const node of addedNodes) {
        if (node.localName === "iframe") node.loading = "eager";
        if (!node.matches || node.ownerDocument.readyState !== "complete") continue;
        givesTurns ||= node.localName === "script";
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
    guard.listen(window, "load", () => loading.preloadStyles(window.document));
    // These change the picture with no change to the document.
    for (const type of ["mouseover", "mousedown", "mouseup", "input", "focusin", "focusout", "scroll"]) {
      guard.listen(window, type, pixels.restyled, true);
    }
    guard.listen(window, "keyup", hideFlushKey, true);
    // A frame's first page may take over the window of the blank one before it.
    if (adopted.has(window.Element)) return;
    adopted.add(window.Element);
    if (window.frameElement) Object.defineProperty(window, "screenbot", { value: { adopt } });
    for (const part of [loading, clock, frames, workers, animations, sounds, devices, reader]) part.adopt(window, guard);
    after(window.MessagePort.prototype, ["postMessage"], () => (givesTurns = true));
    const { prototype } = window.Element;
    const { attachShadow } = prototype;
    prototype.attachShadow = function (options) {
      return watch(attachShadow.call(this, { ...options, mode: "open" }));
    };
  }

  adopt(window);

  guard.report = (kind) => (ending = ending === "flood" ? ending : kind);
  guard.noteUnload = (leaving) => leaving === window && leaveParent && leaveParent();
  guard.noteNavigation = ({ frameElement }) => (frameElement ? loading.awaitNextPage(frameElement) : (isLeaving = true));
  // A page that reloads or leaves would do so on the real clock, so the stage does it for the page.
  guard.holdsNavigation = (address) => {
    if (document.readyState !== "complete") return false;
    if (address !== refresh?.address) destination = address ?? location.href;
    return true;
  };

  // A <meta> that refreshes the page counts real seconds, so its own navigation is dropped for one on our clock.
  let refresh = null;
  guard.listen(window, "load", () => {
    const content = window === top && document.querySelector("meta[http-equiv=refresh i]")?.content;
    const [, seconds, target] = /^\s*([\d.]+)(?:\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]*))?/i.exec(content) ?? [];
    if (!seconds || !target) return;
    refresh = { address: new URL(target, document.baseURI).href };
    clock.at(clock.now() + 1000 * seconds, () => (destination = refresh.address));
  });

  function noteFrameReport(report, element) {
    if (report.ending) guard.report(report.ending);
    if (report.reloads) destination = location.href;
    if (report.isLeaving) loading.awaitNextPage(element);
    needsFrame ||= report.needsFrame;
  }

  // Runs the animation frame that was `due`, if any, here and in the frames of other origins.
  async function runFrame(due) {
    if (due !== null) {
      reader.frame();
      await clock.frame(due);
      if (animations.frame()) pixels.changed();
      // The handlers of an animation's events may have run.
      if (pixels.isStale()) await afterTask();
    }
    if (!frames.exist()) return;
    await frames.advance(due, noteFrameReport);
    await afterTask();
  }

  // These are the calls that a frame of another origin takes from its parent.
  function parentsCalls() {
    let lastBox = "";
    return {
      async advance(time, due) {
        if (due === null || loading.pending.size) await afterTask();
        await clock.runUntil(time);
        if (!ending && !destination) await runFrame(due);
        if (pixels.isStale()) animations.freeze();
        const report = { ending, reloads: Boolean(destination), isLeaving, needsFrame };
        [ending, destination, isLeaving, needsFrame] = [null, null, false, false];
        return report;
      },
      async sendKey(change, name) {
        const isSent = await keyboard.send(change, name);
        await afterTask();
        return isSent;
      },
      capture(areas, box) {
        if (lastBox !== (lastBox = `${box}`)) isSelected = pixels.selectGame(box);
        return capture(areas);
      },
      cover: pixels.cover,
      setScenery,
      paint,
      strayWork,
    };
  }

  // A canvas may defer its painting until a screenshot.
  async function paint() {
    window.screenbotPaint?.();
    reader.paint();
    await frames.callAll("paint");
  }

  // Counts the messages from workers and servers, and says whether a worker paints on the real clock.
  async function strayWork() {
    const inFrames = await frames.callAll("strayWork");
    const own = { messages: devices.messages(), paints: workers.paintsByItself() };
    const all = [own, ...inFrames.filter(Boolean)];
    return { messages: all.reduce((sum, each) => sum + each.messages, 0), paints: all.some((each) => each.paints) };
  }

  async function capture(areas) {
    if (!areas.length) return new Uint8Array();
    return painted(await pixels.capture(areas));
  }

  async function setScenery(...given) {
    return painted(await pixels.setScenery(...given));
  }

  async function painted(reply) {
    if (!ArrayBuffer.isView(reply)) await paint();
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
    setScenery,
    paint,
    strayWork,

    isOnScrollbar(x, y) {
      if (x >= visualViewport.width || y >= visualViewport.height) return true;
      const element = document.elementFromPoint(x, y);
      if (!element?.clientWidth || element === document.documentElement) return false;
      if (!/auto|scroll/.test(getComputedStyle(element).overflow)) return false;
      const { left, top, width, height } = element.getBoundingClientRect();
      const [across, down] = [((x - left) * element.offsetWidth) / width, ((y - top) * element.offsetHeight) / height];
      return across >= element.clientLeft + element.clientWidth || down >= element.clientTop + element.clientHeight;
    },

    // Returns the game's box in the window, or null if it is not there.
    async selectGame(where) {
      await window.screenbotLoaded; // A page may make the stage wait for a promise of its own.
      await loading.nextTask();
      await settle();
      await awaitFonts();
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

    // Runs the events and captures the areas, unless it must pause. `resumes` says that real input came first.
    async step(events, end, areas, resumes) {
      if (resumes || loading.pending.size) await afterTask();
      if (resumes) await runFrame(null);
      for (const [index, [time, kind, detail]] of events.entries()) {
        if (!ending && !destination) await clock.runUntil(time);
        if (!ending && !destination && kind !== "frame" && frames.exist()) await runFrame(null);
        if (ending || destination) return pause(index);
        if (kind === "frame") await runFrame(detail);
        else if (typeof detail === "string" && (await keyboard.send(kind, detail))) await afterTask();
        else return animations.freeze(), pause(index, { needsInput: true });
      }
      if (!ending && !destination) await clock.runUntil(end);
      if (!ending && !destination && frames.exist()) await runFrame(null);
      if (pixels.isStale()) animations.freeze();
      return ending || destination || needsFrame ? pause(events.length) : capture(areas);
    },
  };
  Object.defineProperty(window, "screenbot", { value: screenbot });
}
