// Whose memory is shown, and how the page talks to its server.

export const session = { owner: null, scope: "", spaces: [], readOnly: false, clockAhead: 0 };

/** Sends a request about the chosen owner and scope, or about `parameters.space`. An error has the HTTP `status`. */
export async function ask(name, parameters = {}, signal = undefined) {
  const body = JSON.stringify({ ...parameters, ...(parameters.space ? {} : session.owner), scope: session.scope });
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body, signal };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The inspector does not answer. Is it still running?");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

// The parts of the page know each other only by these events: "open", "go", "changed", "navigated" and "loaded".
export const announce = (name, detail) => document.dispatchEvent(new CustomEvent(`souvenir:${name}`, { detail }));
export const listen = (name, act) => document.addEventListener(`souvenir:${name}`, (event) => act(event.detail));
