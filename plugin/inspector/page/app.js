// The frame: whose memory, which view, and the theme.

import { closeDetail, openDetail } from "./detail.js";
import { fill, h, svg } from "./dom.js";
import { showKeys, watchKeys } from "./keyboard.js";
import { failure, readingNotice } from "./loading.js";
import { debounced, empty, toast } from "./parts.js";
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
let kept = {}; // each view's filters and page, until the owner changes

function draw() {
  const view = VIEWS[current];
  document.title = `${view.title} · Souvenir`;
  for (const link of byId("nav").children) link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
  const content = session.owner
    ? view.draw((kept[current] ??= {}))
    : empty("This store is empty", "Run an agent on it, or try ", h("code", {}, "souvenir add"), " or ",
        h("code", {}, "souvenir import"), ", then reload.");
  fill(main, h("header", {}, h("h1", {}, view.title), h("p", {}, view.about)), readingNotice, content);
}

function go(name) {
  current = Object.hasOwn(VIEWS, name) ? name : "overview";
  if (location.hash !== `#${current}`) history.pushState(null, "", `#${current}`);
  closeDetail();
  draw();
  main.scrollTop = 0;
  main.focus();
}

async function listOwners() {
  const { users, spaces, many, read_only } = await ask("owners", { query: ownerSearch.value });
  const group = (label, names, key) =>
    names.length > 0 &&
    h("optgroup", { label }, names.map((name) => h("option", { value: JSON.stringify({ [key]: name }) }, name)));
  if (!users.length && !spaces.length && session.owner) return toast("No user or space has that name.");
  fill(ownerList, group("Users", users, "user_id"), group("Spaces", spaces, "space"));
  ownerList.value = JSON.stringify(session.owner);
  ownerList.selectedIndex = Math.max(0, ownerList.selectedIndex);
  ownerList.disabled = !ownerList.value;
  ownerSearch.hidden = !many;
  byId("read-only").hidden = !read_only;
  Object.assign(session, { readOnly: read_only }, !ownerSearch.value && { spaces });
  chooseOwner();
}

function chooseOwner() {
  if (ownerList.value === JSON.stringify(session.owner)) return;
  const focused = document.activeElement;
  closeDetail();
  session.owner = JSON.parse(ownerList.value || "null");
  kept = {};
  draw();
  focused.focus();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
}

const start = () => listOwners().catch((error) => fill(main, failure(error, start)));

fill(byId("nav"), Object.entries(VIEWS).map(([name, { title, icon }], n) =>
  h("a", { href: `#${name}` },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
    title, h("kbd", { "aria-hidden": "true" }, n + 1))));
setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
byId("theme").onclick = () => {
  setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  localStorage.setItem("theme", document.documentElement.dataset.theme);
};
byId("keys").onclick = showKeys;
ownerList.onchange = chooseOwner;
ownerSearch.oninput = debounced(start, 300);
window.onhashchange = () => go(location.hash.slice(1));
listen("open", openDetail);
listen("changed", ({ erased }) => {
  if (erased) delete kept.links; // it may be centred on what has gone
  draw();
});
listen("go", (to) => {
  kept[to.view] = to.kept;
  go(to.view);
});
watchKeys(Object.keys(VIEWS), go);
if (Object.hasOwn(VIEWS, location.hash.slice(1))) current = location.hash.slice(1);
start();
