// Calls to the server.

const PATIENCE = 2000; // ms

export class Refusal extends Error {
  constructor(problem) {
    super(problem.reason + (problem.hint ? `: ${problem.hint}` : ""));
    this.problem = problem;
  }
}

export async function call(name, body, signal) {
  const sent = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(`api/${name}`, { ...sent, signal });
    answer = await response.json();
  } catch {
    throw new Refusal({ reason: "the server does not answer", hint: "is `cpsparql serve` still running?", places: [] });
  }
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/**
 * Calls of which only the newest counts. One runs at a time, and an older one is never answered.
 * It is cut off only if it is slow, since that costs the server a worker and all that it has read.
 */
export class Newest {
  #next = null;
  #running = null;
  #patience;

  constructor(patience = PATIENCE) {
    this.#patience = patience;
  }

  ask(name, body, done, failed) {
    this.drop();
    this.#next = { name, body, done, failed };
    if (!this.#running) this.#run();
  }

  drop() {
    this.#next = null;
    const running = this.#running;
    if (!running || running.stale) return;
    running.stale = true;
    const left = running.since + this.#patience - performance.now();
    if (left < Infinity) setTimeout(() => running.control.abort(), left);
  }

  async #run() {
    const { name, body, done, failed } = this.#next;
    const running = { control: new AbortController(), since: performance.now(), stale: false };
    [this.#running, this.#next] = [running, null];
    const [{ status, value, reason }] = await Promise.allSettled([call(name, body, running.control.signal)]);
    this.#running = null;
    if (this.#next) this.#run();
    if (!running.stale) status === "fulfilled" ? done(value) : failed(reason);
  }
}
