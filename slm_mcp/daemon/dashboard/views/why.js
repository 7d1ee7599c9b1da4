// Why a search gave what it gave.

import { h } from "../dom.js";
import { capital, percent } from "../format.js";
import { meter } from "../parts.js";

const CHANNELS = {
  semantic: ["Meaning", "It means much the same as the query"],
  keyword: ["Keywords", "It holds the query's words"],
  entity: ["Names", "It names what the query names, or follows from a memory that does"],
  temporal: ["Time", "It is from the days that the query names"],
  "entity and time": ["Name and time", "Both the name and the days agree"],
  spreading: ["Neighbours", "It is next to a good match, or linked to one"],
  consolidated: ["Context", "Its conversation or summary matches as a whole"],
  hopfield: ["Association", "It shares what the best matches have in common"],
};
const ROUTES = {
  lookup: "a single name to look up",
  plain: "a plain question",
  temporal: "a question about a time",
  "multi-hop": "a question that joins several facts",
};

const describe = (channel) => CHANNELS[channel] ?? [capital(channel), ""];

/** The channels that found one result, best rank first. */
export function why(result, isOpen) {
  const ranks = Object.entries(result.channels).sort(([, first], [, second]) => first - second);
  const rows = ranks.map(([channel, rank]) => {
    const [name, meaning] = describe(channel);
    return h("li", {}, h("strong", {}, name), meter(1 / rank), h("span.figure", {}, `#${rank}`), h("span", {}, meaning));
  });
  const reasons = rows.length ? h("ul.channels", {}, rows) : h("p.about", {}, "It takes the place of an older note that matched.");
  const score = h("p.about", {}, `Its rank in each way of searching. The ranker weighed these into a score of ${result.score.toFixed(2)}.`);
  return h("details.why", { open: isOpen }, h("summary", {}, "Why this result"), reasons, rows.length > 0 && score);
}

/** How the search as a whole went. It is given for no results too. */
export function course({ route, depth, confidence, steps }) {
  const said = [`read as ${ROUTES[route] ?? route}`, ...steps].map((step) => h("li", {}, capital(step)));
  const summary = h("summary", {}, `How it searched: ${depth} path, confidence ${percent(confidence)}`);
  return h("details.course", {}, summary, h("ol", {}, said));
}
