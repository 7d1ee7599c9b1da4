// Learnt habits, each with what it was learnt from.

import { call, change } from "../api.js";
import { open } from "../card.js";
import { confirm, toast } from "../dialogs.js";
import { h, latest, put } from "../dom.js";
import { capital, counted, moment, percent, prose } from "../format.js";
import { button, empty, heading, meter } from "../parts.js";

const WAYS = { command: "Seen in a command", edit: "Seen in an edit", correction: "You corrected the assistant" };

async function dismiss(pattern) {
  const about = h("p.about", {}, "It leaves the briefing for good, however often it is seen again.");
  if (!(await confirm("Dismiss this pattern?", about, "Dismiss for good"))) return;
  await change("patterns dismiss", { id: pattern.id });
  toast("Dismissed.");
}

function sighting({ at, way, memory }) {
  const source = memory && button("Open", () => open(memory), { style: "link" });
  return h("li", {}, h("span", {}, WAYS[way] ?? capital(way)), source, h("time", { datetime: at }, moment(at)));
}

function habit(pattern) {
  const standing = pattern.established ? h("span.pinned", {}, "established") : h("span", {}, "not yet sure");
  const evidence = h("summary", { "data-item": pattern.id }, `Evidence: ${counted(pattern.evidence.length, "sighting")}`);
  return h(
    "article.card.habit",
    {},
    h("div.labels", {}, h("span.kind", { "data-kind": pattern.direction === "avoid" ? "rule" : "fix" }, pattern.direction), standing),
    h("p.text", {}, prose(pattern.prompt)),
    h("div.meters", {}, h("span", {}, "Confidence"), meter(pattern.confidence), h("span.figure", {}, percent(pattern.confidence))),
    h("details", {}, evidence, h("ul.evidence", {}, pattern.evidence.map(sighting))),
    button("Dismiss", () => dismiss(pattern), { style: "corner" }),
  );
}

export function mount(root) {
  const list = h("div");
  const none = empty("patterns", "No patterns yet", "They are learnt from commands, edits and corrections that recur, such as always choosing `pnpm` over `npm`.");
  put(root, heading("Patterns", "Habits learnt from how you work. Established ones go into the briefing."), list);
  return latest(() => call("patterns"), ({ patterns }) => put(list, patterns.length ? h("div.cards", {}, patterns.map(habit)) : none));
}
