// Keeps the frames of other origins on the page's clock. No script can reach into one, so each has a clock of
// its own, and its parent tells it by messages how far to run.

// Answers the parent's calls to `functions`, and returns a function that tells it of this page's end.
function serveParent(functions) {
  const { port1: port, port2 } = new MessageChannel();
  port.onmessage = async ({ data: [name, ...given] }) => {
    try {
      const reply = await functions[name](...given);
      port.postMessage({ reply: ArrayBuffer.isView(reply) ? reply.slice() : reply });
    } catch (error) {
      port.postMessage({ failure: `${error}` });
    }
  };
  parent.postMessage("screenbot-frame", "*", [port2]);
  return () => port.postMessage({ hasGone: true });
}

function makeForeignFrames(clock, start, guard) {
  const frames = new Map();

  function remove(element) {
    frames.get(element)?.answer({ hasGone: true });
    frames.delete(element);
  }

  function add(element, port) {
    remove(element);
    // The frame's clock began when its page did.
    const frame = { port, offset: clock.now() - start, answer() {} };
    port.onmessage = ({ data }) => (!data.hasGone ? frame.answer(data) : frames.get(element) === frame && remove(element));
    frames.set(element, frame);
  }

  function* frameElements(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.contentWindow) yield element;
      if (element.shadowRoot) yield* frameElements(element.shadowRoot);
    }
  }

  // Returns the function's reply, or nothing if the frame's page has gone.
  async function call(element, name, ...given) {
    const frame = frames.get(element);
    if (!frame) return;
    const { reply, failure } = await new Promise((resume) => {
      frame.answer = resume;
      frame.port.postMessage([name, ...given]);
    });
    if (failure) throw new Error(failure);
    return reply;
  }

  return {
    call,
    has: (element) => frames.has(element),
    exist: () => frames.size > 0,

    adopt(window) {
      guard.listen(window, "message", (event) => {
        if (event.data !== "screenbot-frame") return;
        event.stopImmediatePropagation();
        const element = [...frameElements(window.document)].find((each) => each.contentWindow === event.source);
        if (element) add(element, event.ports[0]);
      }, true);
    },

    dropRemoved() {
      for (const element of frames.keys()) if (!element.isConnected) remove(element);
    },

    // Runs each frame until now, with an animation frame if one was `due`, and passes on what each reports.
    async advance(due, onReport) {
      for (const [element, { offset }] of [...frames]) {
        const report = await call(element, "advance", clock.now() - offset, due === null ? null : due - offset);
        if (report) onReport(report, element);
      }
    },

    callAll: (name) => Promise.all([...frames.keys()].map((element) => call(element, name))),
  };
}
