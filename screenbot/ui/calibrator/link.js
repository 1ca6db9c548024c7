// Requests to the server. Those that change something go one at a time, so that they arrive in order.
let queue = Promise.resolve();

export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("screenbot does not answer. Is the command still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// `body` is called when its turn comes, so that it builds on the answers before it.
export function tell(path, body = () => ({})) {
  const told = queue.then(() => ask(path, { method: "POST", body: JSON.stringify(body()) }));
  queue = told.catch(() => {}).then(() => new Promise((resume) => setTimeout(resume)));
  return told;
}
