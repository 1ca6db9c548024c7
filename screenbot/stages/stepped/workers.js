// Keeps workers on the page's clock. The page waits until a worker has handled each message and finished the
// loads that it began, and wakes it when one of its timers is due.
const WORKER_MARK = "screenbotWorker";
const WORKER_START = 1000;

function makeWorkers(clock, loading) {
  // Each waking takes a round trip, so quicker timers run in bunches, about once a frame.
  const LEAST_SLEEP_MS = 15;
  // A worker that is silent for this long is a thread that blocks. It is left alone until it next reports.
  const BLOCKED_MS = 3000;
  let paintsByItself = false;
  const [setWatch, clearWatch] = [setTimeout.bind(window), clearTimeout.bind(window)];

  function follow(worker, post, listen) {
    const offset = clock.now() - WORKER_START;
    const waiting = [];
    let [isListening, hasEnded, alarm, wokenAt] = [false, false, null, -Infinity];
    let watch = null;

    const awaitReport = () => loading.hold(new Promise((resume) => waiting.push(resume)), false);
    function end() {
      hasEnded = true;
      clock.cancel(alarm);
      release();
    }
    function release() {
      for (const resume of waiting.splice(0)) resume();
    }
    function advance() {
      if (!isListening || hasEnded) return;
      wokenAt = clock.now();
      post({ [WORKER_MARK]: wokenAt - offset });
      awaitReport();
      clearWatch(watch);
      watch = setWatch(() => ((isListening = false), release()), BLOCKED_MS);
    }

    listen("error", (event) => event.message === undefined && end()); // Its script did not load.
    listen("message", (event) => {
      const report = event.data?.[WORKER_MARK];
      if (!report) return;
      event.stopImmediatePropagation();
      paintsByItself ||= report.wantsFrames;
      if (report.hasClosed) return end();
      if (report.isLoading || waiting.length <= 1) clearWatch(watch);
      if (report.isLoading) return;
      clock.cancel(alarm);
      if (report.due < Infinity) alarm = clock.at(Math.max(report.due + offset, wokenAt + LEAST_SLEEP_MS), advance);
      const isFirst = !isListening;
      isListening = true;
      if (isFirst) advance();
      waiting.shift()?.();
    });
    awaitReport();
    return { advance, end };
  }

  return {
    paintsByItself: () => paintsByItself,

    adopt(window, guard) {
      const { postMessage } = window.Worker.prototype;
      window.Worker = class Worker extends window.Worker {
        #follower = follow(this, postMessage.bind(this), (type, listener) => guard.listen(this, type, listener));
        postMessage(...given) {
          this.#follower.advance(); // The worker's clock must be right when the message arrives.
          super.postMessage(...given);
          this.#follower.advance();
        }
        terminate() {
          super.terminate();
          this.#follower.end();
        }
      };
    },
  };
}

// This runs in each worker, before its own script.
function installInWorker({ seed, patienceMs }) {
  const FRAME_MS = 16;
  const post = postMessage.bind(self);
  const loading = makeLoading(patienceMs);
  const clock = makeClock(seed, WORKER_START, settle, () => false);
  let [wantsFrames, work] = [false, Promise.resolve()];
  const report = (more) => post({ [WORKER_MARK]: { due: clock.nextDue(), wantsFrames, ...more } });

  async function settle() {
    await settlePromises();
    if (!loading.pending.size) return;
    report({ isLoading: true });
    await loading.settle();
  }

  addEventListener("message", (event) => {
    const time = event.data?.[WORKER_MARK];
    if (time === undefined) return;
    event.stopImmediatePropagation();
    clock.moveTowards(time);
    work = work.then(async () => {
      await settle();
      await clock.runUntil(time);
      report();
    });
  });
  loading.adoptScope(self);
  clock.adoptScope(self);
  // A headless browser's frame would wait for ever for a worker that has asked for a real one.
  self.requestAnimationFrame = (run) => {
    wantsFrames = true;
    return setTimeout(() => run(performance.now()), FRAME_MS);
  };
  self.cancelAnimationFrame = clearTimeout;
  after(self, ["close"], () => report({ hasClosed: true }));
  report();
}
