// Puts the parts together as `screenbot`, the one object that the stepped stage calls.
function install({ seed, start, size, keys }) {
  const realTimeout = setTimeout.bind(window);
  const clock = installClock(seed, start);
  const canvas = installCanvas(size);
  const send = installInput(keys, canvas.toClient);

  // What one episode saves must not reach the next.
  try {
    localStorage.clear();
    sessionStorage.clear();
  } catch {
    // Some pages have no storage.
  }

  // Loading runs on the real clock, so the page's clock waits for it.
  let loading = 0;
  function counted(owner, name) {
    const original = owner[name];
    owner[name] = function (...given) {
      loading++;
      return original.apply(this, given).finally(() => loading--);
    };
  }
  counted(window, "fetch");
  for (const name of ["arrayBuffer", "blob", "json", "text"]) counted(Response.prototype, name);
  for (const name of ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]) {
    counted(WebAssembly, name);
  }

  async function settle() {
    // A page may hold the stage back with a promise of its own.
    await window.screenbotLoaded;
    do await new Promise((resume) => realTimeout(resume, loading ? 5 : 0));
    while (loading || [...document.images].some((image) => !image.complete));
    await document.fonts.ready;
  }

  async function step(events, end, areas) {
    for (const [time, kind, detail] of events) {
      clock.runUntil(time);
      if (kind === "frame") clock.frame(detail);
      else send(kind, detail);
      await null; // Promises settle between a browser's tasks.
    }
    clock.runUntil(end);
    return canvas.read(areas);
  }

  Object.defineProperty(window, "screenbot", { value: { settle, step, find: canvas.find } });
}
