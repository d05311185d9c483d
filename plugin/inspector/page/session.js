// Whose memory is shown, and how the page talks to its server. Nothing of a memory is stored in the browser.

export const session = { owner: null, spaces: [], readOnly: false };

export async function ask(name, parameters = {}, signal = undefined) {
  const body = JSON.stringify({ ...(parameters.space ? {} : session.owner), ...parameters });
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body, signal };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The inspector does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The parts of the page know each other only by these events: "open", "changed" and "go".
export const announce = (name, detail) => document.dispatchEvent(new CustomEvent(`souvenir:${name}`, { detail }));
export const listen = (name, act) => document.addEventListener(`souvenir:${name}`, (event) => act(event.detail));
