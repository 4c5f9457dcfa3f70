// Calls to the site's own API, as the signed-in person.

export class ApiError extends Error {
  constructor(status, body) {
    super(body?.detail ?? `The server answered ${status}.`);
    Object.assign(this, { status, body });
  }
}

// Read at each call, because signing in again in another tab replaces it.
export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

/** The parsed answer. Throws ApiError for a refusal, and TypeError when the network is down. */
export async function api(url, { method, body, ...options } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: { "X-CSRFToken": csrfToken(), ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
    ...options,
  });
  const answer = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  if (!response.ok) throw new ApiError(response.status, answer);
  return answer;
}
