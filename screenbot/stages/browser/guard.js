// Keeps a page on its game, in the same way live and stepped. It runs in each frame before the page's own scripts.
function guardPage({ online }) {
  const MAX_DIALOGS_IN_A_TASK = 1000;
  const { navigation, navigator, screenbotReport } = window; // A game may overwrite these globals.
  const realListen = EventTarget.prototype.addEventListener;
  const addEventListener = realListen.bind(window);

  // A frame shares the guard of a parent that has its origin.
  const guard = window.frameElement?.ownerDocument.defaultView.screenbotGuard ?? makeGuard();
  Object.defineProperty(window, "screenbotGuard", { value: guard });

  function makeGuard() {
    const heard = new WeakMap();
    return {
      // This says what our next click is for: "focus", "uncover" or "play".
      click: "play",
      hasHadInput: false,
      report: (kind) => screenbotReport?.(kind),
      listen: (target, ...given) => realListen.call(target, ...given),
      hears: (target, type) => Boolean(heard.get(target)?.has(type) || target[`on${type}`]),
      noteListener(target, type) {
        if (!heard.has(target)) heard.set(target, new Set());
        heard.get(target).add(type);
      },
      // The stepped stage replaces these, to load the next page itself and to wait for a frame's.
      holdsNavigation: () => false,
      noteNavigation() {},
      noteUnload() {},
    };
  }

  EventTarget.prototype.addEventListener = function (type, listener, options) {
    realListen.call(this ?? window, type, listener, options);
    guard.noteListener(this ?? window, type);
  };

  // guard.py sends these events, as they reach a frame of any origin.
  for (const purpose of ["focus", "uncover", "play"]) addEventListener(`screenbot-${purpose}`, () => (guard.click = purpose));
  let isForgotten = false;
  addEventListener("screenbot-forget", () => ((isForgotten = true), forget()));

  function forget() {
    if (window === top) window.name = "";
    try {
      sessionStorage.clear();
      localStorage.clear();
    } catch {
      // Some pages have no storage.
    }
  }

  // What a page saves or sends as it is left would outlast the emptying of its storage.
  for (const type of ["pagehide", "unload", "visibilitychange"]) {
    addEventListener(type, (event) => {
      if (type === "pagehide") guard.noteUnload(window);
      if (!isForgotten) return;
      event.stopImmediatePropagation();
      forget();
    }, true);
  }

  // A service worker would answer for the site, or not, depending on how far it had got.
  if (window.ServiceWorkerContainer) {
    ServiceWorkerContainer.prototype.register = () => Promise.reject(new DOMException("It is disabled.", "SecurityError"));
  }
  // The gate would hold a beacon back, at the cost of a round trip.
  if (!online) Navigator.prototype.sendBeacon = () => true;
  // These connect with no request that the gate could hold back.
  if (!online) for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  // A dialog would wait for a person.
  let dialogs = 0;
  function answerWith(answer) {
    return () => {
      if (!dialogs++) {
        guard.report("alert");
        queueMicrotask(() => (dialogs = 0));
      }
      if (dialogs < MAX_DIALOGS_IN_A_TASK) return answer;
      if (dialogs === MAX_DIALOGS_IN_A_TASK) guard.report("flood");
      throw new Error("The page opens dialogs without end.");
    };
  }
  Object.assign(window, { alert: answerWith(), confirm: answerWith(true), prompt: answerWith(null), print() {} });
  addEventListener("beforeunload", (event) => event.stopImmediatePropagation(), true);

  window.open = () => null;
  function opensWindow(link) {
    const name = link.target || document.querySelector("base[target]")?.target;
    return link.href && name && !/^_(self|parent|top)$/.test(name) && !document.getElementsByName(name).length;
  }
  const isLink = (each) => each.matches?.("a, area");
  addEventListener("click", (event) => event.composedPath().filter(isLink).some(opensWindow) && event.preventDefault(), true);
  // The click of a link that is not in the document reaches no listener of ours.
  HTMLAnchorElement.prototype.click = function () {
    if (this.isConnected || !opensWindow(this)) HTMLElement.prototype.click.call(this);
  };

  // Until it has had input, a page may still be redirecting to the game.
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => (guard.hasHadInput ||= guard.click === "play"), true);
  }
  navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument || !event.cancelable) return;
    if (event.downloadRequest !== null || (event.formData && !online)) return event.preventDefault();
    const isGame = window === top || document.hasFocus();
    if (isGame && guard.hasHadInput && new URL(url).origin !== location.origin) return event.preventDefault();
    const isReload = isGame && navigator.userActivation.hasBeenActive && url.split("#")[0] === location.href.split("#")[0];
    if (isReload) guard.report("reload");
    if ((window === top || isReload) && guard.holdsNavigation(window === top ? url : null)) event.preventDefault();
    else guard.noteNavigation(window);
  });

  // Prevents an event's default action after the page's own listeners, which thus see the event unchanged.
  function preventLast(event) {
    const path = event.composedPath();
    function prevent(seen) {
      if (seen !== event || !(event.cancelBubble || event.currentTarget === window)) return;
      event.preventDefault();
    }
    const listening = new AbortController();
    preventLast.listening?.abort();
    preventLast.listening = listening;
    for (const each of path) guard.listen(each, event.type, prevent, { signal: listening.signal });
  }

  // Scrolling would move the game from the place where it was found.
  function keepFromScrolling(event) {
    const [target] = event.composedPath();
    const scrolls = event.type === "keypress" ? event.key === " " : event.key?.startsWith("Arrow");
    const takesKeys = target.isContentEditable || target.matches?.("input, textarea, select");
    if (event.isTrusted && scrolls && !takesKeys) preventLast(event);
  }
  for (const type of ["keydown", "keypress"]) addEventListener(type, keepFromScrolling, true);

  // The browser's own dragging of a picture or a link takes the pointer away from the page.
  addEventListener("dragstart", (event) => event.target.hasAttribute?.("draggable") || event.preventDefault(), true);

  // A desktop has a GPU, so a page must not turn WebGL down for being drawn in software.
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, failIfMajorPerformanceCaveat: false });
  };

  guardFocus(guard, addEventListener);
  guardPointer(guard, addEventListener);
}
