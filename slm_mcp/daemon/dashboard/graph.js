// One symbol between its neighbours in the code, with the memories that are linked to it.

import { kindBadge, opener } from "./card.js";
import { h, svg } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

const SHOWN = 8; // on each side, until more are asked for
// Where the columns end and begin, in hundredths of the width. `.columns` in code.css has the same.
const [LEFT, CENTRE_LEFT, CENTRE_RIGHT, RIGHT] = [27, 36, 64, 73];

export const addressOf = ({ path, name }) => (name ? `${path}::${name}` : path);
const codeLink = (address) => `#/code/${encodeURIComponent(address)}`;

/** The code that a memory is linked to, from a map of addresses to their states. */
export function anchorLinks(anchors, onclick = null) {
  const link = ([address, state]) =>
    h("li", {}, h(state === "gone" ? "span" : "a", { href: codeLink(address), onclick }, address), state !== "current" && h("span.mark", {}, state));
  return h("ul.links", {}, Object.entries(anchors).map(link));
}

/** A symbol or file that can be gone to. `linked` maps addresses to their counts of memories. */
export function node(address, linked) {
  const [path, name] = address.split(/::(.*)/);
  const { memories, stale } = linked.get(address) ?? {};
  const title = memories && `${counted(memories, "memory", "memories")}${stale ? `, ${stale} possibly stale` : ""}`;
  return h(
    "a.node",
    { href: codeLink(address), "data-item": address, title: address },
    h("strong", {}, name ?? path.split("/").at(-1)),
    memories && h("span.count", { title, "aria-label": title, "data-stale": stale > 0 }, icon("memories"), String(memories)),
    h("span.place", {}, path),
  );
}

/** Each neighbour once, those with memories first, so that they are never among the hidden. */
function neighbours(relations, linked) {
  const found = new Map();
  for (const [symbols, isCall] of relations) {
    for (const address of symbols.map(addressOf)) if (!found.has(address)) found.set(address, isCall);
  }
  return [...found].sort(([first], [second]) => linked.has(second) - linked.has(first));
}

function edge(fromX, fromY, toX, toY, isCall) {
  const middle = (fromX + toX) / 2;
  return svg("path", { d: `M${fromX} ${fromY}C${middle} ${fromY} ${middle} ${toY} ${toX} ${toY}`, "data-call": isCall });
}

export function graph(described, linked, { isWhole, onwhole }) {
  const { symbol, callers, callers_of_overridden, references, importers, subclasses, callees, members, bases } = described;
  const users = [...callers_of_overridden, ...references, ...subclasses, ...(symbol.name ? [] : importers)];
  const sides = [
    neighbours([[callers, true], [users, false]], linked),
    neighbours([[members, false], [callees, true], [bases, false]], linked),
  ];
  const [left, right] = sides.map((side) => (isWhole ? side : side.slice(0, SHOWN)));
  const rows = Math.max(left.length, right.length, 1);
  const level = (side, place) => (rows - side.length + 1) / 2 + place;
  const edges = [
    left.map(([, isCall], place) => edge(LEFT, level(left, place), CENTRE_LEFT, rows / 2, isCall)),
    right.map(([, isCall], place) => edge(CENTRE_RIGHT, rows / 2, RIGHT, level(right, place), isCall)),
    described.memories.length > 0 && edge(50, rows / 2, 50, rows, false),
  ];
  const column = (label, side) =>
    h("ul", { "aria-label": label }, side.length ? side.map(([address]) => h("li", {}, node(address, linked))) : h("li.about", {}, "Nothing known"));
  const centre = node(addressOf(symbol), linked);
  centre.ariaCurrent = "true";
  const hidden = sides.flat().length - left.length - right.length;
  const note = (memory) => h("li", {}, h("div.labels", {}, kindBadge(memory), memory.marks.map((mark) => h("span.mark", {}, mark))), opener(memory));
  return h(
    "section.panel.graph",
    { "aria-label": "Graph" },
    h("div.columns.captions", { "aria-hidden": "true" }, h("h3", {}, "Used by"), h("h3", {}, symbol.name ? symbol.kind : "file"), h("h3", {}, "Uses")),
    h("div.columns", {}, svg("svg", { viewBox: `0 0 100 ${rows}`, preserveAspectRatio: "none", "aria-hidden": "true" }, edges), column("Used by", left), centre, column("Uses", right)),
    described.memories.length > 0 && h("ul.notes", { "aria-label": "Memories" }, described.memories.map(note)),
    h(
      "p.legend",
      {},
      h("span", { "data-call": true }, "calls"),
      h("span", {}, "holds, names or inherits"),
      hidden > 0 && h("button.link", { type: "button", onclick: onwhole }, `Show ${hidden} more`),
    ),
  );
}
