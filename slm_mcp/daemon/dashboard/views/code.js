// The code graph: places to start from, a search, and one symbol at a time.

import { call, Refusal } from "../api.js";
import { h, latest, put } from "../dom.js";
import { capital, counted } from "../format.js";
import { addressOf, graph, node } from "../graph.js";
import { backLink, caution, empty, heading, searchBox } from "../parts.js";

const STARTS = 12;
const SOURCE_LINES = 200;

function places(title, about, addresses, linked) {
  const nodes = h("div.nodes", {}, addresses.map((address) => node(address, linked)));
  return addresses.length > 0 && h("section.group", { "aria-label": title }, h("h2", {}, title), h("p.about", {}, about), nodes);
}

function overview(reply, linked) {
  const files = reply.communities.flatMap((community) => community.files);
  if (reply.symbols === 0) return empty("code", "No code found", "This project has no source files in a language that `slm code index` reads.");
  return [
    places("Code with memories", "A note that names a function or a file is linked to it.", [...linked.keys()].slice(0, 2 * STARTS), linked),
    places("Most called", "A change here reaches the most.", reply.hubs.slice(0, STARTS).map(addressOf), linked),
    places("Entry points", "Where the calls begin.", reply.entry_points.slice(0, STARTS).map(addressOf), linked),
    reply.hubs.length === 0 && places("Files", "Open one to see what it holds.", files.slice(0, STARTS), linked),
    h("p.tally", {}, `${counted(reply.symbols, "symbol")} and ${counted(reply.calls, "resolved call")}.`),
  ];
}

function matches({ results, degraded }, linked) {
  return [
    degraded.map((cause) => caution(`${capital(cause)}.`)),
    places("Matches", "The best first.", results.map(addressOf), linked) || empty("search", "No symbol matches", "Try a name, or say what the code does."),
  ];
}

function source({ symbol, source }) {
  const lines = source.slice(0, SOURCE_LINES).map((line, place) => h("span", { "data-line": symbol.line + place }, `${line}\n`));
  const rest = source.length > lines.length && h("p.tally", {}, `${counted(source.length - lines.length, "more line")} follow.`);
  return h("section.panel", {}, h("h2", {}, "Source"), h("pre.source", { tabindex: 0 }, lines), rest);
}

export function mount(root, address) {
  let isWhole = false;
  const [box, query] = searchBox("Find a function, class or file", () => load());
  const body = h("div.stack", {}, h("p.tally", {}, "Reading the code…"));

  function symbol(described, linked) {
    const onwhole = () => ((isWhole = true), load());
    return [graph(described, linked, { isWhole, onwhole }), source(described)];
  }

  function request() {
    if (query.value.trim()) return [matches, "code search", { query: query.value, limit: STARTS }];
    const show = ["source", "callers", "callees", "subclasses", "importers"];
    return address ? [symbol, "code symbol", { name: address, show }] : [overview, "code overview"];
  }

  async function build() {
    const [draw, operation, given] = request();
    try {
      const reply = await call(operation, given);
      const linked = (await call("code notes")).places;
      return draw(reply, new Map(linked.map((place) => [place.address, place])));
    } catch (error) {
      if (error instanceof Refusal) return empty("code", "No code to show", `${capital(error.message)}.`);
      throw error;
    }
  }

  const load = latest(build, (content) => put(body, content));
  const head = heading(address?.split("::").at(-1) ?? "Code", "What calls what, and the memories that are linked to it.");
  put(root, address && backLink("code"), head, box, body);
  return load;
}
