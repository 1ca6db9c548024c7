// Keeps a page on its game, in the same way live and stepped. It runs in each frame before the page's own scripts.
(() => {
  const MAX_DIALOGS_IN_A_TASK = 1000;
  const { navigation, navigator, screenbotReport } = window; // A game may overwrite these globals.
  const addEventListener = EventTarget.prototype.addEventListener.bind(window);

  // Frames of the page's origin share its guard.
  function sharedGuard() {
    try {
      return top.screenbotGuard;
    } catch {
      return null;
    }
  }
  const guard = sharedGuard() ?? {
    hidesClicks: false,
    report: (kind) => screenbotReport?.(kind),
    // The stepped stage replaces this, to load the next page itself.
    holdsNavigation: () => false,
  };
  Object.defineProperty(window, "screenbotGuard", { value: guard });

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
  navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument || !event.cancelable) return;
    if (event.downloadRequest !== null) return event.preventDefault();
    if (!navigator.userActivation.hasBeenActive || !(window === top || document.hasFocus())) return;
    if (new URL(url).origin !== location.origin) return event.preventDefault();
    const isReload = url.split("#")[0] === location.href.split("#")[0];
    if (isReload) guard.report("reload");
    if ((window === top || isReload) && guard.holdsNavigation(window === top ? url : null)) event.preventDefault();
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
    for (const each of path) each.addEventListener(event.type, prevent, { signal: listening.signal });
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

  // Gives the focus as a click would, unless the page has chosen an element for it.
  function focus(event) {
    window.focus();
    if (![null, document.body].includes(document.activeElement)) return;
    const canFocus = (each) => each.tabIndex >= 0 || each.hasAttribute?.("tabindex");
    const isControl = (each) => each.matches("a, button, input, select, textarea, summary");
    const element = event.composedPath().find(canFocus);
    if (element && !isControl(element)) element.focus({ preventScroll: true });
  }

  // The page does not see our click for the focus, which could start the game or lose it.
  function hideClick(event) {
    if (!guard.hidesClicks || !event.isTrusted) return;
    event.stopImmediatePropagation();
    if (event.type === "mousedown") focus(event);
    if (!event.type.startsWith("pointer")) event.preventDefault();
    if (event.type === "click") guard.hidesClicks = false;
  }
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(type, hideClick, true);

  // This notes what each canvas was asked for, and whether the browser gave it.
  guard.canvases ??= [];
  const asked = new WeakMap();
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (kind, ...given) {
    const context = getContext.call(this, kind, ...given);
    if (!asked.has(this) && guard.canvases.length < 1000) {
      asked.set(this, { canvas: new WeakRef(this), has2d: false, wasRefused: false });
      guard.canvases.push(asked.get(this));
    }
    const note = asked.get(this) ?? {};
    note.has2d ||= kind === "2d" && context !== null;
    note.wasRefused ||= /webgl/.test(kind) && !context;
    return context;
  };
})();
