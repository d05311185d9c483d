import { clipped, count, fill, h, svg } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, card, empty, excerpt, legend, open } from "../parts.js";
import { announce } from "../session.js";

const [CELL_WIDTH, CELL_HEIGHT] = [150, 88];
const LINE = 21; // letters in a line of a label
const SPEAKER = /^[^:.]{1,40}: /; // with which each line of a summary may start
const TYPES = { related: "related", derived_from: "made from", supersedes: "supersedes", contradicts: "contradicts" };
const DIRECTED = ["derived_from", "supersedes"];

/** Gives each node a cell of a grid, so that no labels overlap, then swaps cells while that shortens the edges. */
function layOut(nodes, edges, width) {
  const columns = Math.max(1, Math.floor(width / CELL_WIDTH));
  const lines = Math.ceil((nodes.length * (columns > 2 ? 1.15 : 1)) / columns);
  const cells = Array.from({ length: columns * lines }, (_, n) => ({
    x: (((n % columns) + 0.5) * width) / columns,
    y: 22 + Math.floor(n / columns) * CELL_HEIGHT,
    id: nodes[n]?.id,
  }));
  const places = new Map(cells.map((cell) => [cell.id, cell]));
  const ends = (id) => edges.flatMap(({ source, target }) => (source === id ? [target] : target === id ? [source] : []));
  const neighbours = new Map(cells.map(({ id }) => [id, ends(id)]));
  const strain = ({ id, x, y }) =>
    neighbours.get(id).reduce((all, other) => all + Math.hypot(x - places.get(other).x, y - places.get(other).y), 0);
  const swap = (a, b) => {
    [a.id, b.id] = [b.id, a.id];
    places.set(a.id, a).set(b.id, b);
  };
  // Early rounds also accept a swap that is a little worse, which gets out of tangles.
  for (let slack = 160; slack > -20; slack -= 4) {
    for (const [n, a] of cells.entries()) {
      for (const b of cells.slice(n + 1)) {
        const before = strain(a) + strain(b);
        swap(a, b);
        if (strain(a) + strain(b) >= before + Math.max(0, slack)) swap(a, b);
      }
    }
  }
  return { places, height: lines * CELL_HEIGHT };
}

/** A slight curve, so that an edge does not run through the nodes between its ends. It stops short of both. */
function curve(a, b) {
  const bend = { x: (a.x + b.x) / 2 + 0.14 * (b.y - a.y), y: (a.y + b.y) / 2 - 0.1 * (b.x - a.x) };
  const near = ({ x, y }) => {
    const share = 12 / Math.hypot(bend.x - x, bend.y - y);
    return `${x + share * (bend.x - x)} ${y + share * (bend.y - y)}`;
  };
  return `M${near(a)}Q${bend.x} ${bend.y} ${near(b)}`;
}

function label(text) {
  const letters = Array.from(text.replace(/\s+/g, " "));
  const cut = letters.length <= LINE ? LINE : letters.lastIndexOf(" ", LINE) + 1 || LINE;
  const lines = [letters.slice(0, cut).join(""), clipped(letters.slice(cut).join(""), LINE)];
  return lines.map((line, n) => svg("text", { y: 26 + 15 * n }, line));
}

const arrow = (type) =>
  svg("marker", {
    id: `arrow-${type}`, class: `arrow ${type}`, viewBox: "0 0 10 10", refX: 9, refY: 5,
    markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto",
  }, svg("path", { d: "M0 0L10 5L0 10z" }));

function picture({ nodes, edges }, centre, width) {
  const { places, height } = layOut(nodes, edges, width);
  const lines = edges.map(({ source, target, type, weight, suggested }) =>
    svg("path", {
      class: `edge ${type}`, d: curve(places.get(source), places.get(target)), "stroke-width": 0.8 + 0.8 * weight,
      "marker-end": DIRECTED.includes(type) && `url(#arrow-${type})`,
    }, svg("title", {}, `${TYPES[type]}, weight ${weight.toFixed(2)}${suggested ? ", suggested" : ""}`)));
  const light = (id) => () =>
    lines.forEach((line, n) => line.classList.toggle("lit", [edges[n].source, edges[n].target].includes(id)));
  const node = (record) => {
    const { x, y } = places.get(record.id);
    const text = excerpt(record);
    return svg("g", {
      class: `node ${record.kind}${record.status === "active" ? "" : " past"}${record.id === centre ? " centre" : ""}`,
      transform: `translate(${x} ${y})`, tabindex: 0, role: "button", "aria-label": text, "data-id": record.id,
      onclick: () => open(record), onkeydown: (event) => event.key === "Enter" && open(record),
      onmouseenter: light(record.id), onmouseleave: light(null),
    }, svg("title", {}, text), svg("rect", { x: -73, y: -16, width: 146, height: 66, rx: 10 }), svg("circle", { r: 7 }),
      label(record.level ? text.replace(SPEAKER, "") : text));
  };
  return svg("svg", { class: "graph", width, height, role: "group" }, DIRECTED.map(arrow), lines, nodes.map(node));
}

/** The graph is laid out again for each width, rather than scaled, so that its labels keep their size. */
function fitted(graph, centre) {
  const box = h("div", { class: "canvas" });
  let drawn;
  new ResizeObserver(() => {
    if (!box.clientWidth || box.clientWidth === drawn) return;
    drawn = box.clientWidth;
    requestAnimationFrame(() => {
      const focused = box.querySelector(":focus")?.dataset.id;
      fill(box, picture(graph, centre, drawn));
      announce("loaded");
      [...box.querySelectorAll(".node")].find((node) => node.dataset.id === focused)?.focus();
      box.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    });
  }).observe(box);
  return box;
}

function draw(kept) {
  const body = h("div");
  const back = kept.id && h("button", { onclick: () => announce("go", { view: "links", filters: {} }) }, "Show the most linked");
  load(body, "graph", kept, (graph) =>
    graph.nodes.length
      ? card(kept.id ? "Around one memory" : "Around the most linked memories",
          `${count(graph.nodes.length, "memory", "memories")}, ${count(graph.edges.length, "link")}`,
          fitted(graph, kept.id),
          h("div", { class: "keys" }, legend({ ...KINDS, hollow: "Not active" }), h("span", { class: "lines" }, legend(TYPES))))
      : empty("No links yet", "Compaction links related memories, and so does ", h("code", {}, "souvenir link"), "."));
  return [back && h("div", { class: "toolbar" }, back), body];
}

export default {
  title: "Links",
  about: "An arrow points to a memory’s source, or to the one that it replaced. Open one, then “Show links”, to centre on it.",
  icon: "M3 6a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M16 8a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M8 18a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M8 6.5l8 1M6.5 8.5l3 7M17 10l-5 6",
  draw,
};
