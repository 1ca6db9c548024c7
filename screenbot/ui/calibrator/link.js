// Send requests to the server. Those that change state go one at a time, so that they arrive in order.
let queue = Promise.resolve();

export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("screenbot does not answer. Is the command still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// `body` is called just before its request is sent, so that it can use the earlier responses.
export function tell(path, body = () => ({})) {
  const told = queue.then(() => ask(path, { method: "POST", body: JSON.stringify(body()) }));
  queue = told.catch(() => {}).then(() => new Promise((resume) => setTimeout(resume)));
  return told;
}
