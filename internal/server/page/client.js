// Reads from the server, and writes the commands by which the reader can do more.

import { call } from "/assets/api.js";

export const token = () => sessionStorage.getItem("token");

/** A token is ASCII. Any other letter, which a header could not carry, is replaced, and the server refuses the result. */
export const setToken = (/** @type {string} */ text) => sessionStorage.setItem("token", text.trim().replace(/[^!-~]/g, "?"));

/**
 * @param {string} path
 * @param {Record<string, string[]>} parameters
 * @param {AbortSignal} [signal]
 */
export async function get(path, parameters = {}, signal = undefined) {
  const query = new URLSearchParams(Object.entries(parameters).flatMap(([name, values]) => values.map((value) => [name, value])));
  return (await call(`${path}?${query}`, { headers: token() ? { Authorization: `Bearer ${token()}` } : {}, signal })).json();
}

/** Returns the status of the answer that caused an error, if one did. */
export const statusOf = (/** @type {unknown} */ error) => /** @type {Error} */ (error).cause;

const quote = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * Returns a line for a POSIX shell. The token itself never shows.
 * @param {"PUT" | "POST"} method
 * @param {string} path
 * @param {object | string} [body] JSON, or the name of a file
 */
export function curl(method, path, body) {
  const url = location.origin + path;
  return [
    "curl",
    ...(method === "PUT" ? ["-X PUT"] : []),
    ...(token() ? ['-H "Authorization: Bearer $BLR_TOKEN"'] : []),
    /^[\w:/.-]+$/.test(url) ? url : `-g ${quote(url)}`,
    ...(!body ? [] : [typeof body === "string" ? `--data-binary @${body}` : `-d ${quote(JSON.stringify(body))}`]),
  ].join(" ");
}
