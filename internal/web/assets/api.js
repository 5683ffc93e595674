// Calls to the server that served the page.

/**
 * Fetches, and throws the server's own message unless it succeeds. The error's
 * cause is the status, and its body the answer, if the server answered.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is blr still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error ?? `The server answered ${response.status}.`, { cause: response.status }), { body });
}

/**
 * Returns a function that runs the task, but never twice at once. Calls during
 * a run make one more run after it, so a slow answer never builds a queue.
 * @param {() => Promise<void>} task
 * @returns {() => Promise<void>} settles when no run is left to make
 */
export function latest(task) {
  let wanted = false;
  /** @type {Promise<void> | null} */
  let running = null;
  async function drain() {
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    wanted = true;
    return (running ??= drain());
  };
}
