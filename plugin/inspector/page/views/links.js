import { clipped, count, h, svg } from "../dom.js";
import { load } from "../loading.js";
import { KINDS, card, empty, excerpt, legend, open } from "../parts.js";
import { announce } from "../session.js";

const [WIDTH, HEIGHT] = [1100, 620];
const [LABEL_WIDTH, LABEL_HEIGHT] = [172, 50];
const SPEAKER = /^[^:.]{1,40}: /; // with which each line of a summary may start
const TYPES = { related: "related", derived_from: "made from", supersedes: "supersedes", contradicts: "contradicts" };

/** Springs and repulsion, from a spiral, so that one graph always looks the same. Labels then make room. */
function layOut(nodes, edges) {
  const places = new Map(nodes.map(({ id }, n) => {
    const radius = 40 * Math.sqrt(n);
    return [id, { x: WIDTH / 2 + 1.7 * radius * Math.cos(2.4 * n), y: HEIGHT / 2 + radius * Math.sin(2.4 * n) }];
  }));
  const all = [...places.values()];
  const pairs = all.flatMap((a, n) => all.slice(n + 1).map((b) => [a, b]));
  const push = (a, b, x, y) => ([a.x, a.y, b.x, b.y] = [a.x + x, a.y + y, b.x - x, b.y - y]);
  for (let step = 0; step < 600; step++) {
    const heat = Math.max(0, 1 - step / 320);
    for (const { source, target } of edges) {
      const [a, b] = [places.get(source), places.get(target)];
      push(a, b, 0.04 * heat * (b.x - a.x), 0.04 * heat * (b.y - a.y));
    }
    for (const [a, b] of pairs) {
      const [x, y] = [a.x - b.x || 0.1, a.y - b.y || 0.1];
      const force = (heat * 170) / (x * x + y * y + 400);
      push(a, b, x * force, y * force);
      const [overX, overY] = [LABEL_WIDTH - Math.abs(x), LABEL_HEIGHT - Math.abs(y)];
      if (step > 200 && overX > 0 && overY > 0) {
        if (overX < overY) push(a, b, 0.5 * Math.sign(x) * overX, 0);
        else push(a, b, 0.2 * Math.sign(x) * overY, 0.5 * Math.sign(y) * overY); // aside too, or a full column jams
      }
    }
    for (const place of all) {
      place.x = Math.max(90, Math.min(WIDTH - 90, place.x + 0.022 * heat * (WIDTH / 2 - place.x)));
      place.y = Math.max(20, Math.min(HEIGHT - 34, place.y + 0.06 * heat * (HEIGHT / 2 - place.y)));
    }
  }
  const spread = (axis, size, margin) => {
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...all.map((place) => place[axis])));
    const scale = Math.min(1.8, Math.max(1, (size - 2 * margin) / (most - least || 1)));
    for (const place of all) place[axis] = size / 2 + scale * (place[axis] - (least + most) / 2);
  };
  spread("x", WIDTH, 95);
  spread("y", HEIGHT, 30);
  return places;
}

function picture({ nodes, edges }, centre) {
  const places = layOut(nodes, edges);
  const lines = edges.map(({ source, target, type, weight, suggested }) => {
    const [a, b] = [places.get(source), places.get(target)];
    return svg("line", { class: `edge ${type}`, x1: a.x, y1: a.y, x2: b.x, y2: b.y, "stroke-width": 0.8 + 1.2 * weight },
      svg("title", {}, `${TYPES[type]}, weight ${weight.toFixed(2)}${suggested ? ", suggested" : ""}`));
  });
  const light = (id) => () =>
    lines.forEach((line, n) => line.classList.toggle("lit", [edges[n].source, edges[n].target].includes(id)));
  const node = (record) => {
    const { x, y } = places.get(record.id);
    const text = excerpt(record);
    return svg("g", {
      class: `node ${record.kind}${record.status === "active" ? "" : " past"}`, transform: `translate(${x} ${y})`,
      tabindex: 0, role: "button", "aria-label": text, "data-id": record.id,
      onclick: () => open(record), onkeydown: (event) => event.key === "Enter" && open(record),
      onmouseenter: light(record.id), onmouseleave: light(null),
    }, svg("title", {}, text), svg("circle", { r: record.id === centre ? 11 : 7 }), svg("text", { y: 24 }, clipped(record.level ? text.replace(SPEAKER, "") : text, 28)));
  };
  return svg("svg", { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group" }, lines, nodes.map(node));
}

function draw(kept) {
  const body = h("div");
  const back = kept.id && h("button", { onclick: () => announce("go", { view: "links", kept: {} }) }, "Show the most linked");
  load(body, "graph", kept, (graph) =>
    graph.nodes.length
      ? card(kept.id ? "Around one memory" : "Around the most linked memories",
          `${count(graph.nodes.length, "memory", "memories")}, ${count(graph.edges.length, "link")}`,
          picture(graph, kept.id),
          h("div", { class: "keys" }, legend({ ...KINDS, hollow: "Not active" }), h("span", { class: "lines" }, legend(TYPES))))
      : empty("No links yet", "Compaction links related memories, and so does ", h("code", {}, "souvenir link"), "."));
  return [back && h("div", { class: "toolbar" }, back), body];
}

export default {
  title: "Links",
  about: "How memories bear on each other. Open one, then “Show links”, to centre on it.",
  icon: "M3 6a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M16 8a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M8 18a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0M8 6.5l8 1M6.5 8.5l3 7M17 10l-5 6",
  draw,
};
