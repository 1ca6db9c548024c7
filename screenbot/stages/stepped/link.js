// Implements the page's end of the connection in link.py.
function makeLink() {
  // These are saved before the game or devices.js can replace them.
  const { WebSocket } = window;
  const { parse, stringify } = JSON;
  const isBytes = ArrayBuffer.isView;

  // Some old libraries give arrays a `toJSON` that makes strings of them.
  function asItIs(key) {
    return this[key];
  }

  function toBase64(bytes) {
    if (bytes.toBase64) return bytes.toBase64(); // Chrome has this from version 140.
    let text = "";
    for (let start = 0; start < bytes.length; start += 8192) {
      text += String.fromCharCode.apply(null, bytes.subarray(start, start + 8192));
    }
    return btoa(text);
  }

  return {
    asJson: (reply) => (isBytes(reply) ? toBase64(reply) : reply),

    // Answers calls to `functions`. Returns false if the page's policy forbids the socket.
    connect(address, functions) {
      const socket = new WebSocket(address);
      socket.onmessage = async ({ data }) => {
        try {
          const [name, ...given] = parse(data);
          const reply = await functions[name](...given);
          socket.send(isBytes(reply) ? reply : stringify(reply, asItIs));
        } catch (error) {
          socket.send(stringify({ failure: `${error}` }));
        }
      };
      return socket.readyState === WebSocket.CONNECTING;
    },
  };
}
