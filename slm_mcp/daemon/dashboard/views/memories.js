// Searching and browsing.

import { call } from "../api.js";
import { card } from "../card.js";
import { h, latest, put } from "../dom.js";
import { NOTE_KINDS, openEditor } from "../editor.js";
import { capital, counted } from "../format.js";
import { button, caution, empty, heading, searchBox } from "../parts.js";
import { course, why } from "./why.js";

const PAGE = 40;
const SHELVES = {
  Notes: [{ notes: true }, "No notes yet", "Run `slm install` to connect your assistants, and notes gather as you work. Or write one now."],
  Pinned: [{ pinned: true }, "Nothing is pinned", "Pin a memory, and every conversation starts with it."],
  Turns: [{ kind: "episode" }, "No turns yet", "What you and your assistants say is kept here, once `slm install` has set up the hooks."],
  Retracted: [{ status: "retracted" }, "Nothing is retracted", "A retracted memory leaves recall and waits here, in case you want it back."],
};

const newNote = (style) => button("New note", () => openEditor(), { symbol: "plus", style });

function found(reply, showWeaker) {
  const results = reply.results.map((result, place) => card(result, why(result, place === 0)));
  const nothing = () => empty("search", "No memory matches", "Nothing stored here seems to answer that. Try other words, or another project.");
  return [
    reply.degraded.map((cause) => caution(`${capital(cause)}.`)),
    results.length ? h("div.cards", {}, results) : nothing(),
    course(reply),
    results.length > 0 && showWeaker && button("Show weaker matches", showWeaker, { style: "more" }),
  ];
}

export function mount(root, argument) {
  let [shelf, limit] = ["Notes", PAGE];
  const showMore = () => ((limit += PAGE), load());
  const restart = () => ((limit = PAGE), load());
  const [box, query] = searchBox("Ask a question, or paste an error", restart);
  const kinds = [...NOTE_KINDS, "summary"].map((name) => h("option", {}, name));
  const kind = h("select", { "aria-label": "Kind", onchange: restart }, h("option", { value: "" }, "Any kind"), kinds);
  const tabs = Object.keys(SHELVES).map((name) => button(name, () => ((shelf = name), restart())));
  const switcher = h("div.tabs", { role: "group", "aria-label": "Show" }, tabs);
  const tally = h("p.tally", { role: "status" });
  const list = h("div");

  function listed({ memories, total }) {
    const [, title, advice] = SHELVES[shelf];
    if (total === 0 && kind.value && !kind.hidden) return empty("memories", "None of that kind", "Choose another kind, or another list.");
    if (total === 0) return empty("memories", title, advice, shelf === "Notes" && newNote("plain"));
    const more = button("Show more", showMore, { style: "more" });
    return [h("div.cards", {}, memories.map((memory) => card(memory))), memories.length < total && more];
  }

  function draw(reply) {
    const isSearch = "results" in reply;
    switcher.hidden = isSearch;
    kind.hidden = isSearch || shelf === "Turns";
    tabs.forEach((tab) => (tab.ariaPressed = String(tab.textContent === shelf)));
    put(tally, isSearch ? counted(reply.results.length, "result") : counted(reply.total, "memory", "memories"));
    put(list, isSearch ? found(reply, limit === PAGE && showMore) : listed(reply));
  }

  // With no limit, a search gives just what an assistant would get.
  const fetchList = () =>
    query.value.trim()
      ? call("recall", { query: query.value, limit: limit > PAGE ? PAGE : null, explain: true })
      : call("list", { kind: kind.value || null, ...SHELVES[shelf][0], limit });
  const load = latest(fetchList, draw);

  put(root, heading("Memories", "What your assistants know about this project.", newNote("solid")), box, h("div.toolbar", {}, switcher, kind, tally), list);
  if (argument === "search") query.focus();
  return load;
}
