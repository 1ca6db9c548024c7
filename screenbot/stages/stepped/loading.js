// Makes each named method of `owner` call `then` with its result, its object and its arguments.
function after(owner, names, then) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...given) {
      const result = original.apply(this, given);
      then(result, this, given);
      return result;
    };
  }
}

// Does the same for the getter or the setter of a property.
function afterAccess(owner, name, access, then) {
  const property = Object.getOwnPropertyDescriptor(owner, name);
  after(property, [access], then);
  Object.defineProperty(owner, name, property);
}

// Loading runs on the real clock, so the page's clock waits for it.
function makeLoading() {
  // A request that takes longer is taken to be one that never ends.
  const PATIENCE_MS = 10_000;
  const [realTimeout, realClear] = [setTimeout.bind(window), clearTimeout.bind(window)];
  const pending = new Set();
  const preloaded = new Map();
  const sleep = (milliseconds) => new Promise((resume) => realTimeout(resume, milliseconds));

  let wake = () => {};

  function hold(promise) {
    const forget = () => pending.delete(promise) && wake();
    pending.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  // Lets the browser run the tasks that are waiting. A timer would be delayed to 4 ms.
  const { port1, port2 } = new MessageChannel();
  const nextTask = () => new Promise((resume) => ((port1.onmessage = resume), port2.postMessage(0)));

  function event(target, type) {
    return hold(
      new Promise((resume) => {
        for (const each of [type, "error"]) target.addEventListener(each, resume, { once: true, capture: true });
      }),
    );
  }

  // `decode` cannot be used, as it waits for a real frame.
  function awaitImage(image) {
    if (image.complete || image.loading === "lazy") return null;
    const loaded = event(image, "load");
    // An image whose source is taken away sends no event.
    const check = () => (image.complete ? pending.delete(loaded) && wake() : realTimeout(check, 20));
    realTimeout(check, 20);
    return loaded;
  }

  function preload(text, base, window) {
    for (const [, name] of text.matchAll(/url\(["']?([^"')]+\.(?:png|jpe?g|gif|webp|svg))["']?\)/gi)) {
      const src = URL.canParse(name, base) && new URL(name, base).href;
      if (src && !preloaded.has(src)) preloaded.set(src, Object.assign(new window.Image(), { src }));
    }
  }

  // A style's picture is fetched only when it is first shown, and would be missing from that frame.
  function preloadStyles(document) {
    for (const sheet of document.styleSheets) {
      if (sheet.href && !sheet.href.startsWith(`${document.location.origin}/`)) continue;
      const text = [...sheet.cssRules].map((rule) => rule.cssText).join();
      preload(text, sheet.href ?? document.baseURI, document.defaultView);
    }
  }

  return {
    event,
    hold,
    sleep,
    pending,
    preloadStyles,

    adopt(window) {
      after(window, ["fetch", "createImageBitmap"], hold);
      after(window.Response.prototype, ["arrayBuffer", "blob", "json", "text"], hold);
      after(window.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"], hold);
      after(window.BaseAudioContext.prototype, ["decodeAudioData"], hold);
      after(window.XMLHttpRequest.prototype, ["send"], (_, request) => {
        if (request.readyState !== request.DONE) event(request, "loadend");
      });
      const { prototype } = window.HTMLImageElement;
      afterAccess(prototype, "src", "set", (_, image) => awaitImage(image));
      after(prototype, ["setAttribute"], (_, image) => awaitImage(image));
      prototype.decode = async function () {
        await awaitImage(this);
        if (!this.naturalWidth) throw new window.DOMException("The source image cannot be decoded.", "EncodingError");
      };
    },

    styled(element) {
      const style = element.getAttribute("style");
      if (style?.includes("url(")) preload(style, element.baseURI, element.ownerDocument.defaultView ?? window);
    },

    // Waits for an element that was added after the page had loaded.
    added(element) {
      this.styled(element);
      for (const image of [element, ...element.querySelectorAll("img")]) {
        if (image.localName === "img") awaitImage(image);
      }
      if (element.matches("script[src], iframe[src], iframe[srcdoc], link[rel=stylesheet]")) event(element, "load");
    },

    async settle() {
      let patient = true;
      const giveUp = realTimeout(() => ((patient = false), wake()), PATIENCE_MS);
      do {
        while (pending.size && patient) await new Promise((resume) => (wake = resume));
        await nextTask(); // The page's own handlers run, and may load more.
      } while (pending.size && patient);
      realClear(giveUp);
      pending.clear();
    },
  };
}
