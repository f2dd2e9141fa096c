// Calls the API. The token stays in this tab, and goes only into a header.

const KEY = "sexton-token";

// A read is given up after this long, so that a refresh can try again.
const READ_LIMIT_MS = 60_000;

export class Failure extends Error {
  /**
   * @param {number} status is 0 if there was no answer
   * @param {string} message
   * @param {any} body what the route had found before it failed, and its `error`
   */
  constructor(status, message, body = {}) {
    super(message);
    this.status = status;
    this.body = body;
    this.hint = String(body.error?.hint ?? "");
  }
}

export const hasToken = () => sessionStorage.getItem(KEY) !== null;
export const forgetToken = () => sessionStorage.removeItem(KEY);

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(KEY, token);

/** @param {Response} response @returns {Promise<any>} */
const bodyOf = (response) =>
  response.json().catch(() => {
    throw new Failure(0, `Something other than the agent answered ${response.status}`);
  });

/** @param {string} path @param {RequestInit} options */
async function call(path, options) {
  const headers = {
    Authorization: `Bearer ${sessionStorage.getItem(KEY)}`,
    "Content-Type": "application/json",
  };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Failure(0, "The agent does not answer");
  });
  if (response.ok) return response;
  const body = await bodyOf(response);
  throw new Failure(response.status, body.error.message, body);
}

/** For an answer that is not JSON. @param {string} path @param {object} body */
export const send = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

/** @param {string} path @param {Query} query */
export const get = (path, query = {}) =>
  call(`${path}?${new URLSearchParams(query)}`, {
    signal: AbortSignal.timeout(READ_LIMIT_MS),
  }).then(bodyOf);

/** @param {string} path @param {object} body */
export const post = (path, body) => send(path, body).then(bodyOf);
