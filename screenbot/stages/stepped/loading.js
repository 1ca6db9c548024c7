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
  const realTimeout = setTimeout.bind(window);
  const pending = new Set();
  const preloaded = new Map();
  const sleep = (milliseconds) => new Promise((resume) => realTimeout(resume, milliseconds));

  function hold(promise) {
    const forget = () => pending.delete(promise);
    pending.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  function event(target, type) {
    return hold(
      new Promise((resume) => {
        for (const each of [type, "error"]) target.addEventListener(each, resume, { once: true, capture: true });
      }),
    );
  }

  function awaitImage(image) {
    if (!image.complete && image.loading !== "lazy") hold(image.decode());
  }

  // A style's picture is fetched only when it is first shown, and would be missing from that frame.
  function preloadStyles(document) {
    for (const sheet of document.styleSheets) {
      if (sheet.href && !sheet.href.startsWith(`${document.location.origin}/`)) continue;
      const text = [...sheet.cssRules].map((rule) => rule.cssText).join();
      for (const [, name] of text.matchAll(/url\("([^"]+\.(?:png|jpe?g|gif|webp|svg))"\)/gi)) {
        const src = new URL(name, sheet.href ?? document.baseURI).href;
        if (!preloaded.has(src)) preloaded.set(src, Object.assign(new document.defaultView.Image(), { src }));
      }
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
    },

    // Waits for an element that was added after the page had loaded.
    added(element) {
      for (const image of [element, ...element.querySelectorAll("img")]) {
        if (image.localName === "img") awaitImage(image);
      }
      if (element.matches("script[src], iframe[src], iframe[srcdoc], link[rel=stylesheet]")) event(element, "load");
    },

    async settle() {
      let patient = true;
      const giveUp = sleep(PATIENCE_MS).then(() => (patient = false));
      do {
        await Promise.race([Promise.allSettled(pending), giveUp]);
        await sleep(0); // The page's own handlers run, and may load more.
      } while (pending.size && patient);
      pending.clear();
    },
  };
}
