// The frame: whose memory, which scope and view, and the theme.

import { readAddress, writeAddress } from "./address.js";
import { closeDetail, markOpen, openDetail, openRecord } from "./detail.js";
import { fill, h, svg } from "./dom.js";
import { showKeys, watchKeys } from "./keyboard.js";
import { failure, load, readingNotice } from "./loading.js";
import { counted, debounced, empty, picker, toast } from "./parts.js";
import { ask, listen, session } from "./session.js";
import forgetting from "./views/forgetting.js";
import links from "./views/links.js";
import memories from "./views/memories.js";
import overview from "./views/overview.js";
import recall from "./views/recall.js";
import reviews from "./views/reviews.js";
import summaries from "./views/summaries.js";
import timeline from "./views/timeline.js";

const VIEWS = { overview, memories, recall, links, summaries, timeline, forgetting, reviews };
const byId = (id) => document.getElementById(id);
const [main, ownerList, ownerSearch] = ["main", "owner", "find-owner"].map(byId);
let current = "overview";
let kept = {}; // each view's filters and page, until the owner or the scope changes
let isMoving = false;

function saveAddress(replace = false) {
  const { owner, scope } = session;
  if (!isMoving) writeAddress({ view: current, owner, scope, filters: kept[current], open: openRecord() }, replace);
}

/** Makes several changes of state one step in the browser's history. */
function move(change, replace) {
  isMoving = true;
  change();
  isMoving = false;
  saveAddress(replace);
}

/** With `inPlace`, the view keeps its height until it has loaded again, so that the scroll position holds. */
function draw(inPlace = false) {
  const view = VIEWS[current];
  document.title = `${view.title} · Souvenir`;
  for (const link of byId("nav").children) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  const content = session.owner
    ? view.draw((kept[current] ??= {}))
    : empty("This store is empty", "Run an agent on it, or try ", h("code", {}, "souvenir add"), " or ",
        h("code", {}, "souvenir import"), ", then reload.");
  const [top, height] = inPlace ? [main.scrollTop, byId("view").offsetHeight] : [0, 0];
  fill(main, h("header", {}, h("h1", {}, view.title), h("p", {}, view.about)), readingNotice,
    h("div", { id: "view", class: "stack", style: { minHeight: `${height}px` } }, content));
  main.scrollTop = top;
}

function go(name) {
  move(() => {
    current = name;
    closeDetail();
    draw();
  });
  main.focus();
}

function show(owner, scope) {
  closeDetail();
  const isListed = owner === session.owner && byId("scopes").querySelector("select")?.value === scope;
  Object.assign(session, { owner, scope });
  kept = {};
  selectOwner();
  if (!isListed) listScopes();
}

function choose(owner, scope) {
  const focused = document.activeElement;
  move(() => {
    show(owner, scope);
    draw();
  });
  focused.focus();
}

/** Shows what the address says. A view that only opens or closes a memory is not drawn again. */
function followAddress() {
  const { view, owner, scope, filters, open } = readAddress();
  const plain = (values) => JSON.stringify(Object.entries(values).filter(([, value]) => value?.length || value > 0).sort());
  move(() => {
    document.querySelector("dialog:not([aria-busy])")?.close();
    const wanted = owner ?? session.owner ?? JSON.parse(ownerList.value || "null");
    const isOther = JSON.stringify([wanted, scope]) !== JSON.stringify([session.owner, session.scope]);
    if (isOther) show(wanted, scope);
    if (view !== current || !kept[view] || plain(filters) !== plain(kept[view])) {
      current = Object.hasOwn(VIEWS, view) ? view : "overview";
      kept[current] = filters;
      draw();
    }
    if (open && session.owner) openDetail(open);
    else closeDetail();
  }, true);
}

const ownerOption = (owner) => h("option", { value: JSON.stringify(owner) }, owner.user_id ?? owner.space);

/** The list may lack the owner that the address names, and must never show another's name over their memory. */
function selectOwner() {
  if (!session.owner) return;
  ownerList.value = JSON.stringify(session.owner);
  if (ownerList.value) return;
  ownerList.prepend(ownerOption(session.owner));
  ownerList.selectedIndex = 0;
}

async function listOwners() {
  const { users, spaces, many, read_only, now } = await ask("owners", { query: ownerSearch.value });
  const group = (label, names, key) =>
    names.length > 0 && h("optgroup", { label }, names.map((name) => ownerOption({ [key]: name })));
  if (!users.length && !spaces.length && ownerSearch.value) return toast("No user or space has that name.");
  fill(ownerList, group("Users", users, "user_id"), group("Spaces", spaces, "space"));
  ownerList.disabled = !ownerList.value;
  ownerSearch.hidden = !many;
  byId("read-only").hidden = !read_only;
  Object.assign(session, { readOnly: read_only, clockAhead: new Date(now) - Date.now() }, !ownerSearch.value && { spaces });
  if (ownerSearch.value && ownerList.value !== JSON.stringify(session.owner)) choose(JSON.parse(ownerList.value), "");
  selectOwner();
}

function listScopes() {
  if (!session.owner) return;
  const chosen = { scope: session.scope };
  load(byId("scopes"), "scopes", {}, ({ names }) =>
    (names.length > 0 || session.scope) &&
    picker("Scope", chosen, "scope", [["", "All scopes"], ...counted(names)], () => choose(session.owner, chosen.scope)),
    () => null); // the view reports the same failure
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
}

const start = () => listOwners().then(followAddress, (error) => fill(main, failure(error, start)));

fill(byId("nav"), Object.entries(VIEWS).map(([name, { title, icon }], n) =>
  h("a", { href: `#${name}`, onclick: (event) => (event.preventDefault(), go(name)) },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
    title, h("kbd", { "aria-hidden": "true" }, n + 1))));
setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
byId("theme").onclick = () => {
  setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  localStorage.setItem("theme", document.documentElement.dataset.theme);
};
byId("keys").onclick = showKeys;
ownerList.onchange = () => choose(JSON.parse(ownerList.value), "");
ownerSearch.oninput = debounced(() => listOwners().catch((error) => toast(error.message)), 300);
window.onpopstate = followAddress;
listen("open", openDetail);
listen("navigated", () => saveAddress());
listen("loaded", () => {
  markOpen();
  setTimeout(() => main.querySelector("[aria-busy]") || byId("view")?.style.removeProperty("min-height"));
});
listen("changed", ({ open }) =>
  move(() => {
    if (open) openDetail(open);
    else {
      closeDetail();
      delete kept.links; // it may be centred on what has gone
      listScopes();
    }
    draw(true);
  }, true));
listen("go", ({ view, filters }) => {
  kept[view] = filters;
  go(view);
});
watchKeys(Object.keys(VIEWS), go);
start();
