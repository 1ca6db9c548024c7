// Replaces the time and randomness of a page and its frames. Time passes only in `runUntil` and `frame`.
// `runUntil` stops early once `isHalted()`, so that the last picture of a page that has ended can be taken.
function makeClock(seed, start, afterTask, isHalted) {
  const EPOCH = Date.UTC(2025, 0, 1);
  // A script that reads the clock this often in one task is waiting for it, so a little time passes.
  const [READS_OF_A_WAIT, MS_PER_READ] = [100_000, 0.001];
  const timers = new Map();
  let frameCallbacks = new Map();
  let running = new Map();
  let now = start;
  let lastId = 0;
  let nesting = 0;
  let reads = 0;

  const read = () => (++reads > READS_OF_A_WAIT ? (now += MS_PER_READ) : now);
  const dateNow = () => EPOCH + Math.floor(read());

  // The generator is SplitMix32.
  function random() {
    seed = (seed + 0x9e3779b9) | 0;
    let bits = Math.imul(seed ^ (seed >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  function replaceRandom(window) {
    window.Math.random = random;
    window.crypto.getRandomValues = (array) => {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      bytes.forEach((_, index) => (bytes[index] = random() * 256));
      return array;
    };
    if (!window.crypto.randomUUID) return; // Only secure pages have it.
    const digit = (mark) => (mark === "x" ? Math.floor(16 * random()) : 8 + Math.floor(4 * random())).toString(16);
    window.crypto.randomUUID = () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit);
  }

  function replaceTime(window) {
    const RealDate = window.Date;
    window.performance.now = read;
    Object.defineProperty(window.performance, "timeOrigin", { value: EPOCH });
    RealDate.now = dateNow;
    window.Date = new Proxy(RealDate, {
      construct: (target, given, kind) => Reflect.construct(target, given.length ? given : [dateNow()], kind),
      apply: () => new RealDate(dateNow()).toString(),
    });
    Object.defineProperty(window.Event.prototype, "timeStamp", { get: () => now });
  }

  // The browser would judge a cookie's date by the real calendar.
  function redateCookies({ Document }) {
    const { get, set } = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
    function asAge(whole, date) {
      const seconds = Math.ceil((Date.parse(date) - dateNow()) / 1000);
      return Number.isNaN(seconds) ? whole : `;max-age=${seconds}`;
    }
    Object.defineProperty(Document.prototype, "cookie", {
      get,
      set(text) {
        set.call(this, /;\s*max-age\s*=/i.test(text) ? text : `${text}`.replace(/;\s*expires\s*=([^;]*)/i, asAge));
      },
    });
  }

  // These read the date without `Date`.
  function replaceCalendars({ Temporal, Intl }) {
    const { prototype } = Intl.DateTimeFormat;
    const { format, formatToParts } = Object.getOwnPropertyDescriptors(prototype);
    Object.defineProperty(prototype, "format", {
      get() {
        return (date = dateNow()) => format.get.call(this)(date);
      },
    });
    prototype.formatToParts = function (date = dateNow()) {
      return formatToParts.value.call(this, date);
    };
    if (!Temporal) return;
    const { Now } = Temporal;
    Now.instant = () => Temporal.Instant.fromEpochMilliseconds(dateNow());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    for (const kind of ["DateTime", "Date", "Time"]) {
      Now[`plain${kind}ISO`] = (zone) => Now.zonedDateTimeISO(zone)[`toPlain${kind}`]();
    }
  }

  // HTML clamps deeply nested timers to 4 ms. The rest take at least 1 ms, so that time always passes.
  function schedule(timer) {
    timer.nesting = nesting + 1;
    timer.due = now + Math.max(nesting > 5 ? 4 : 1, timer.delay);
  }

  function replaceTimers(window) {
    const { document } = window;
    function addTimer(repeats, handler, delay, ...given) {
      const run = typeof handler === "function" ? () => handler.apply(window, given) : () => window.eval(handler);
      const timer = { document, run, repeats, delay: Math.trunc(delay) || 0 };
      schedule(timer);
      timers.set(++lastId, timer);
      return lastId;
    }
    window.setTimeout = (...given) => addTimer(false, ...given);
    window.setInterval = (...given) => addTimer(true, ...given);
    window.requestIdleCallback = (run) => addTimer(false, run, 0, { didTimeout: false, timeRemaining: () => 1 });
    window.clearTimeout = window.clearInterval = window.cancelIdleCallback = (id) => void timers.delete(id | 0);
  }

  function replaceFrames(window) {
    const { document } = window;
    Object.defineProperty(window.DocumentTimeline.prototype, "currentTime", { get: () => now });
    window.requestAnimationFrame = window.webkitRequestAnimationFrame = (run) => {
      frameCallbacks.set(++lastId, { document, run });
      return lastId;
    };
    window.cancelAnimationFrame = window.webkitCancelAnimationFrame = (id) => {
      frameCallbacks.delete(id | 0);
      running.delete(id | 0);
    };
  }

  // A browser reports a callback's error and goes on, and drops the callbacks of a frame that has gone.
  function attempt({ document, run }, argument) {
    reads = 0;
    try {
      if (!document || document.defaultView) run(argument);
    } catch (error) {
      reportError(error);
    }
  }

  function firstDue(time) {
    let first = null;
    for (const entry of timers) {
      if (entry[1].due <= time && (!first || entry[1].due < first[1].due)) first = entry;
    }
    return first;
  }

  // A worker has these too.
  function adoptScope(scope) {
    replaceRandom(scope);
    replaceTime(scope);
    replaceCalendars(scope);
    replaceTimers(scope);
  }

  const nextDue = () => firstDue(Infinity)?.[1].due ?? Infinity;

  return {
    now: () => now,
    nextDue,
    adoptScope,

    adopt(window) {
      adoptScope(window);
      replaceFrames(window);
      redateCookies(window);
    },

    // Sets a timer of our own, which the page cannot clear.
    at(due, run) {
      const id = Symbol();
      timers.set(id, { run, due, nesting: 0 });
      return id;
    },

    cancel: (id) => timers.delete(id),

    // Lets time pass for as long as no timer is due.
    moveTowards: (time) => (now = Math.max(now, Math.min(time, nextDue()))),

    reset(newSeed) {
      [seed, now] = [newSeed, start];
      timers.clear();
      frameCallbacks.clear();
    },

    async runUntil(time) {
      for (let first; (first = firstDue(time)); ) {
        const [id, timer] = first;
        [now, nesting] = [Math.max(now, timer.due), timer.nesting];
        if (timer.repeats) schedule(timer);
        else timers.delete(id);
        attempt(timer);
        await afterTask();
        if (isHalted()) return;
      }
      [now, nesting, reads] = [Math.max(now, time), 0, 0];
    },

    async frame(due) {
      [running, frameCallbacks] = [frameCallbacks, new Map()];
      for (const callback of running.values()) {
        attempt(callback, due);
        await afterTask();
      }
    },
  };
}
