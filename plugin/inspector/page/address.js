// The page's state as an address, such as #memories?user=ann&query=lyon&open=3f9a, for Reload and Back.

const NUMBERS = ["offset", "since", "until"];
const TYPED = ["query", "message"];

export function readAddress() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const parameters = new URLSearchParams(query);
  const { user, space, scope = "", open, in: openSpace, ...filters } = Object.fromEntries(parameters);
  for (const name of NUMBERS) if (name in filters) filters[name] = Number(filters[name]) || 0;
  if (filters.spaces) filters.spaces = parameters.getAll("spaces");
  const owner = user ? { user_id: user } : space ? { space } : null;
  return { view, owner, scope, filters, open: open ? { id: open, space: openSpace ?? null } : null };
}

/** Adds a step to the browser's history, unless only more letters were typed or `replace` is set. */
export function writeAddress({ view, owner, scope, filters, open }, replace) {
  const all = { user: owner?.user_id, space: owner?.space, scope, ...filters, open: open?.id, in: open?.space };
  const pairs = Object.entries(all).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const address = `#${view}?${new URLSearchParams(pairs.filter(([, value]) => value && typeof value !== "object"))}`;
  const untyped = (hash) => hash.replace(new RegExp(`&(${TYPED.join("|")})=[^&]*`), "&$1");
  if (address === location.hash) return;
  history[replace || untyped(address) === untyped(location.hash) ? "replaceState" : "pushState"](null, "", address);
}
