// One queue for all that needs a person's judgement.

import { action } from "../actions.js";
import { call } from "../api.js";
import { card, labels, opener } from "../card.js";
import { h, latest, put } from "../dom.js";
import { openEditor } from "../editor.js";
import { number, percent } from "../format.js";
import { anchorLinks } from "../graph.js";
import { button, caution, empty, heading, meter, panel } from "../parts.js";

function held(memory) {
  const choices = [action("retract", memory, { label: "Reject" }), action("approve", memory)];
  return card(memory, caution(`Held because ${memory.reason}.`), h("div.actions", {}, choices));
}

function conflict({ current, outdated }) {
  const side = (title, memory, other) =>
    h(
      "article.side",
      {},
      h("h3", {}, title),
      labels({ ...memory, marks: [] }),
      opener(memory),
      h("div.actions", {}, action("retract", other, { label: "Keep this one", symbol: "check" })),
    );
  return h("div.sides", {}, side("Ranked first", current, outdated), side("Overruled", outdated, current));
}

function stale(memory) {
  const edit = button("Edit", () => openEditor(memory), { symbol: "edit" });
  const choices = h("div.actions", {}, action("code confirm", memory), edit, action("retract", memory));
  return card({ ...memory, marks: [] }, anchorLinks(memory.anchors), choices);
}

function group(title, about, total, items) {
  const rest = total > items.length && h("p.tally", {}, `${number(total - items.length)} more follow these.`);
  const name = h("h2", {}, title, h("span.count", {}, number(total)));
  return total > 0 && h("section.group", { "aria-label": title }, name, h("p.about", {}, about), h("div.cards", {}, items), rest);
}

function trust(sources) {
  const rows = sources.map(({ source, trust }) => [h("span", {}, source), meter(trust), h("span.figure", {}, percent(trust))]);
  return panel("Trust by source", "What you approve and reject moves it. Less trusted memories rank lower and fade sooner.", h("div.meters", {}, rows));
}

function draw(review) {
  const groups = [
    group("In quarantine", "No assistant sees these until you approve them.", review.quarantined_total, review.quarantined.map(held)),
    group("In conflict", "These say different things of one subject. Keeping one retracts the other.", review.conflicts_total, review.conflicts.map(conflict)),
    group("Possibly stale", "The code that these describe has changed since they were written.", review.stale_total, review.stale.map(stale)),
  ].filter(Boolean);
  const clear = empty("review", "Nothing to review", "Doubtful notes, notes that contradict each other, and notes whose code has changed will wait here.");
  return [groups.length ? groups : clear, review.sources.length > 0 && trust(review.sources)];
}

export function mount(root) {
  const queue = h("div.stack");
  put(root, heading("Review", "Memories that need your judgement."), queue);
  return latest(() => call("review"), (review) => put(queue, draw(review)));
}
