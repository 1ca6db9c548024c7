// Send requests to the server. They go one at a time, so that they arrive in order.
let queue = Promise.resolve();

export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("screenbot does not answer. Is the command still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export function tell(path, body = {}) {
  return ask(path, { method: "POST", body: JSON.stringify(body) });
}

export function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}
