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

// A browser lets promises settle after each task. Asking it for a turn is slow, so they get a few turns here.
async function settlePromises() {
  for (let turn = 0; turn < 12; turn++) await null;
}

// Loading runs on the real clock, so the page's clock waits for it.
function makeLoading(patienceMs) {
  // These methods return a promise that the browser settles in its own time.
  const PROMISING = {
    Response: ["arrayBuffer", "blob", "bytes", "formData", "json", "text"],
    Blob: ["arrayBuffer", "bytes", "text"],
    Cache: ["add", "addAll", "delete", "keys", "match", "matchAll", "put"],
    CacheStorage: ["delete", "has", "keys", "match", "open"],
    StorageManager: ["estimate", "getDirectory", "persist", "persisted"],
    FileSystemDirectoryHandle: ["getDirectoryHandle", "getFileHandle", "removeEntry"],
    FileSystemFileHandle: ["createWritable", "getFile"],
    IDBFactory: ["databases"],
    SubtleCrypto: ["decrypt", "digest", "encrypt", "generateKey", "importKey", "sign", "verify"],
    FontFace: ["load"],
    FontFaceSet: ["load"],
    BaseAudioContext: ["decodeAudioData"],
    OfflineAudioContext: ["startRendering"],
    Worklet: ["addModule"],
    OffscreenCanvas: ["convertToBlob"],
    GPU: ["requestAdapter"],
    Permissions: ["query"],
  };
  const [realTimeout, realClear] = [setTimeout.bind(self), clearTimeout.bind(self)];
  const { addEventListener } = EventTarget.prototype;
  const pending = new Set();
  const preloaded = new Map();
  const unrunScripts = new WeakSet();
  const sleep = (milliseconds) => new Promise((resume) => realTimeout(resume, milliseconds));
  let [givenUp, hasLoaded] = [0, false];

  let wake = () => {};

  function hold(promise, isLoad = true) {
    const forget = () => pending.delete(promise) && wake();
    pending.add(promise);
    hasLoaded ||= isLoad;
    promise.then(forget, forget);
    return promise;
  }

  const holdResult = (promise) => hold(promise);

  // Lets the browser run the tasks that are waiting. A timer would be delayed to 4 ms.
  const { port1, port2 } = new MessageChannel();
  const turns = [];
  const askForTurn = port2.postMessage.bind(port2);
  port1.onmessage = () => turns.shift()();
  const nextTask = () => new Promise((resume) => (turns.push(resume), askForTurn(0)));

  function event(target, ...types) {
    return hold(
      new Promise((resume) => {
        for (const each of [...types, "error"]) addEventListener.call(target, each, resume, { once: true, capture: true });
      }),
    );
  }

  // A page that shows its progress reads a file bit by bit. Any other stream may stay silent for ever.
  function holdBodies({ Response, ReadableStream, ReadableStreamDefaultReader }) {
    const loads = new WeakSet();
    afterAccess(Response.prototype, "body", "get", (stream) => stream && loads.add(stream));
    after(ReadableStream.prototype, ["getReader", "pipeThrough"], (result, stream) => loads.has(stream) && loads.add(result));
    after(ReadableStreamDefaultReader.prototype, ["read"], (chunk, reader) => loads.has(reader) && hold(chunk));
  }

  function adoptScope(scope) {
    for (const [name, methods] of Object.entries(PROMISING)) {
      const prototype = scope[name]?.prototype ?? {};
      after(prototype, methods.filter((method) => method in prototype), holdResult);
    }
    after(scope, ["fetch", "createImageBitmap"], holdResult);
    after(scope.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"], holdResult);
    after(scope.XMLHttpRequest.prototype, ["send"], (_, request) => {
      if (request.readyState !== request.DONE) event(request, "loadend");
    });
    const readings = ["readAsArrayBuffer", "readAsBinaryString", "readAsDataURL", "readAsText"];
    after(scope.FileReader.prototype, readings, (_, reader) => event(reader, "loadend"));
    after(scope.IDBFactory.prototype, ["open", "deleteDatabase"], (request) => event(request, "success", "blocked"));
    after(scope.IDBDatabase.prototype, ["transaction"], (transaction) => event(transaction, "complete", "abort"));
    holdBodies(scope);
  }

  // No script can wrap `import()`. The policy that the gate adds reports each script as it is asked for, and
  // a preload of the same module then tells when it has come.
  function holdImports(window) {
    const asked = new Set();
    addEventListener.call(window, "securitypolicyviolation", (violation) => {
      if (violation.disposition !== "report") return;
      violation.stopImmediatePropagation();
      const { document } = window;
      const href = violation.blockedURI;
      const isElement = [...document.scripts].some(({ src }) => src === href);
      if (!violation.effectiveDirective.startsWith("script") || !href.startsWith("http") || isElement || asked.has(href)) return;
      asked.add(href);
      const link = Object.assign(document.createElement("link"), { rel: "modulepreload", href });
      event(link, "load").then(() => link.remove());
      document.documentElement.append(link);
    }, true);
  }

  // A blank frame has loaded by the time that it is seen, and a lazy one would wait for a real frame.
  function awaitFrame(frame) {
    frame.loading = "eager";
    if (frame.isConnected && (frame.hasAttribute("srcdoc") || /^(https?|data|blob):/.test(frame.src))) awaitNextPage(frame);
  }

  function awaitNextPage(frame) {
    const loaded = event(frame, "load");
    const check = () => pending.has(loaded) && (frame.isConnected ? realTimeout(check, 20) : pending.delete(loaded) && wake());
    check();
  }

  function awaitLoadEvent(image) {
    const loaded = event(image, "load");
    // An image whose source is taken away sends no event. Any other sends it just after it is complete.
    const check = (wasComplete) =>
      wasComplete ? pending.delete(loaded) && wake() : pending.has(loaded) && realTimeout(check, 20, image.complete);
    realTimeout(check, 20, false);
    return loaded;
  }

  // `decode` cannot be used, as it waits for a real frame.
  const awaitImage = (image) => (image.complete || image.loading === "lazy" ? null : awaitLoadEvent(image));

  // A picture from the cache is complete at once, but its event still comes in the browser's own time.
  function awaitNewSource(image, guard) {
    if (awaitImage(image) || !image.naturalWidth) return;
    queueMicrotask(() => guard.hears(image, "load") && awaitLoadEvent(image));
  }

  // The browser gives a picture at once if an earlier episode loaded it, and otherwise only after this task.
  function loadNewImagesLate(window) {
    const { prototype } = window.HTMLImageElement;
    const { src, complete } = Object.getOwnPropertyDescriptors(prototype);
    const [known, waiting] = [new Set(), new WeakMap()];
    const isNew = (address) => !known.has(address) && !window.performance.getEntriesByName(address).length;
    Object.defineProperty(prototype, "complete", { get() { return !waiting.has(this) && complete.get.call(this); } });
    Object.defineProperty(prototype, "src", {
      get() { return waiting.get(this) ?? src.get.call(this); },
      set(text) {
        const { baseURI, readyState } = window.document;
        const address = text && URL.canParse(text, baseURI) && new URL(text, baseURI).href;
        waiting.delete(this);
        if (!address || readyState !== "complete" || !isNew(address)) return src.set.call(this, text);
        waiting.set(this, address);
        queueMicrotask(() => {
          known.add(address);
          if (waiting.get(this) === address && waiting.delete(this)) src.set.call(this, text);
        });
      },
    });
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
    nextTask,
    preloadStyles,
    adoptScope,
    awaitFrame,
    awaitNextPage,
    givenUp: () => givenUp,

    adopt(window, guard) {
      adoptScope(window);
      const { toBlob } = window.HTMLCanvasElement.prototype;
      window.HTMLCanvasElement.prototype.toBlob = function (callback, ...given) {
        let resume;
        toBlob.call(this, (blob) => (resume(), callback(blob)), ...given);
        hold(new Promise((each) => (resume = each)));
      };
      const scripts = window.HTMLScriptElement.prototype;
      afterAccess(scripts, "src", "set", (_, script) => unrunScripts.add(script));
      after(scripts, ["setAttribute"], (_, script, [name]) => name === "src" && unrunScripts.add(script));
      holdImports(window);
      const { prototype } = window.HTMLImageElement;
      afterAccess(prototype, "src", "set", (_, image) => awaitNewSource(image, guard));
      loadNewImagesLate(window);
      after(prototype, ["setAttribute"], (_, image, [name]) => /^src/.test(name) && awaitNewSource(image, guard));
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
      for (const each of [element, ...element.querySelectorAll("img, iframe")]) {
        if (each.localName === "img") awaitImage(each);
        if (each.localName === "iframe") awaitFrame(each);
      }
      // A browser runs no script that came as markup, or that is of another type.
      const willRun = unrunScripts.delete(element) && !element.noModule && /^(module|.*script)?$/i.test(element.type);
      if (element.isConnected && (willRun || element.matches("link[rel=stylesheet][href]"))) event(element, "load");
    },

    // Waits for all that is held, and returns whether any of it was a load.
    async settle() {
      let patient = true;
      const giveUp = realTimeout(() => ((patient = false), wake()), patienceMs);
      do {
        while (pending.size && patient) await new Promise((resume) => (wake = resume));
        if (hasLoaded) await nextTask(); // The page's own handlers run, and may load more.
      } while (pending.size && patient);
      realClear(giveUp);
      if (!patient) givenUp++;
      pending.clear();
      const wasLoad = hasLoaded;
      hasLoaded = false;
      return wasLoad;
    },
  };
}
