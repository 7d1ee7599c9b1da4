// A memory in a list.

import { h } from "./dom.js";
import { clip, prose, when } from "./format.js";
import { icon } from "./icons.js";

const SHOWN_CHARACTERS = 600;

export const kindBadge = (memory) =>
  h("span.kind", { "data-kind": memory.kind }, memory.kind === "episode" ? "turn" : memory.kind);

export function labels(memory) {
  return h(
    "div.labels",
    {},
    kindBadge(memory),
    memory.pinned && h("span.pinned", {}, icon("pin"), "pinned"),
    memory.status !== "active" && h("span.mark", {}, memory.status),
    memory.marks.map((mark) => h("span.mark", {}, mark)),
    memory.global && h("span", {}, "all projects"),
    h("span", {}, memory.speaker ?? memory.source),
    memory.tags.slice(0, 4).map((tag) => h("span.tag", {}, `#${tag}`)),
    when(memory.at),
  );
}

/** Have the memory opened in full. The shell listens, so that lists need not import the drawer. */
export const open = (id) => document.dispatchEvent(new CustomEvent("open-memory", { detail: id }));

/** The memory's text, as the control that opens it. */
export function opener(memory) {
  const attributes = { type: "button", "data-item": memory.id, onclick: () => open(memory.id) };
  return h("button.opener", attributes, h("span.text", {}, prose(clip(memory.text, SHOWN_CHARACTERS))));
}

export const card = (memory, ...more) => h("article.card", {}, labels(memory), opener(memory), more);

export const brief = (memory) => h("div.brief", {}, kindBadge(memory), opener(memory));
