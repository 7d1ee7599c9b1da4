// The timeline of conversations, and what was said and injected in each.

import { call } from "../api.js";
import { brief, opener } from "../card.js";
import { h, latest, put } from "../dom.js";
import { capital, clock, counted, day, moment, prose } from "../format.js";
import { icon } from "../icons.js";
import { backLink, button, empty, heading } from "../parts.js";

const PAGE = 40;
const TURNS = 200;
const CLIENTS = { "claude-code": "Claude Code", codex: "Codex", gemini: "Gemini CLI" };
const OCCASIONS = { briefing: "in the briefing", prompt: "for a prompt", file: "for a file", error: "for an error" };

const client = (talk) => CLIENTS[talk.client] ?? talk.client ?? "Imported";
const title = (talk) => talk.opening ?? "No turn was captured";

function row(talk) {
  return h(
    "a.card.talk",
    { href: `#/conversations/${encodeURIComponent(talk.id)}`, "data-item": talk.id },
    h("span.text", {}, prose(title(talk))),
    h(
      "div.labels",
      {},
      h("span", {}, client(talk)),
      h("span", {}, counted(talk.turns, "turn")),
      talk.injected > 0 && h("span.pinned", {}, icon("injected"), `${talk.injected} injected`),
      h("time", { datetime: talk.at }, clock(talk.at)),
    ),
  );
}

function timeline({ conversations, total }, showMore) {
  if (total === 0) {
    const advice = "Run `slm install` to set up the hooks. Each conversation then appears here, with the memories that it was given.";
    return empty("conversations", "No conversations yet", advice);
  }
  const days = [...Map.groupBy(conversations, (talk) => day(talk.at))];
  return [
    h("ol.timeline", {}, days.map(([date, talks]) => h("li", {}, h("h2", {}, date), h("div.cards", {}, talks.map(row))))),
    conversations.length < total && button("Show more", showMore, { style: "more" }),
  ];
}

function turn(memory) {
  const speaker = memory.speaker ?? memory.source;
  const who = h("div.labels", {}, h("strong", {}, capital(speaker)), h("time", { datetime: memory.at }, clock(memory.at)));
  return h("article.turn", { "data-speaker": speaker }, who, opener(memory));
}

function injection({ occasion, memories, subagent }) {
  const what = `${counted(memories.length, "memory", "memories")} injected ${OCCASIONS[occasion]}${subagent ? ", to a subagent" : ""}`;
  return h("section.injection", {}, h("h3", {}, icon("injected"), what), memories.map(brief));
}

function transcript(talk, showMore) {
  const steps = [...talk.turns.map((said) => [said.at, turn(said)]), ...talk.injections.map((given) => [given.at, injection(given)])];
  steps.sort(([first], [second]) => new Date(first) - new Date(second));
  const { conversation } = talk;
  return [
    backLink("conversations"),
    heading(prose(title(conversation)), `${client(conversation)} · ${moment(conversation.at)} · ${counted(conversation.turns, "turn")}`),
    h("div.transcript", {}, steps.map(([, step]) => step)),
    talk.turns.length < conversation.turns && button("Show more", showMore, { style: "more" }),
    talk.notes.length > 0 && h("section.panel", {}, h("h2", {}, "Kept from this conversation"), talk.notes.map(brief)),
  ];
}

export function mount(root, id) {
  let pages = 1;
  const showMore = () => ((pages += 1), load());
  const head = heading("Conversations", "What was said, and which memories each conversation was given.");
  const load = id
    ? latest(() => call("conversations show", { id, limit: pages * TURNS }), (talk) => put(root, transcript(talk, showMore)))
    : latest(() => call("conversations", { limit: pages * PAGE }), (reply) => put(root, head, timeline(reply, showMore)));
  return load;
}
