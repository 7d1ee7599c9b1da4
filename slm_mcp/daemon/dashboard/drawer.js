// One memory in full, with its history and all that can be done to it.

import { action, forget } from "./actions.js";
import { call, events } from "./api.js";
import { labels } from "./card.js";
import { openDialog } from "./dialogs.js";
import { h, latest, put } from "./dom.js";
import { openEditor } from "./editor.js";
import { clip, counted, moment, prose, when } from "./format.js";
import { anchorLinks } from "./graph.js";
import { button, iconButton } from "./parts.js";

function facts(memory, leave) {
  const talk = `#/conversations/${encodeURIComponent(memory.session)}`;
  const rows = {
    Id: h("code", {}, memory.id),
    Source: memory.source,
    Date: moment(memory.at),
    Stored: moment(memory.recorded) !== moment(memory.at) && moment(memory.recorded),
    Branch: memory.branch,
    Key: memory.key,
    Reference: memory.ref,
    Tags: memory.tags.join(", "),
    Importance: String(memory.importance),
    Confirmed: memory.confirmations && counted(memory.confirmations, "time"),
    Conversation: memory.session && h("a", { href: talk, onclick: leave }, "Open"),
  };
  const given = Object.entries(rows).filter(([, value]) => value);
  return h("dl.facts", {}, given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** Filled in afterwards, since it may have to wait for the code graph. */
async function showCode(place, memory, leave) {
  const { anchors } = await call("code link", { id: memory.id });
  if (Object.keys(anchors).length) put(place, h("h3", {}, "Code"), anchorLinks(anchors, leave));
}

function history(versions, shown, show) {
  const items = versions.map((version, place) =>
    h(
      "li",
      { "aria-current": version.id === shown.id && "true" },
      h("div.labels", {}, h("strong", {}, `Version ${place + 1}`), h("span", {}, version.status), when(version.recorded)),
      h("button.opener", { onclick: () => show(version.id) }, h("span.text", {}, prose(clip(version.text, 400)))),
    ),
  );
  return [h("h3", {}, "History"), h("ol.history", { "aria-label": "History" }, items.reverse())];
}

function choices(memory, edit) {
  if (memory.status === "quarantined") return [action("approve", memory), action("retract", memory, { label: "Reject" })];
  if (memory.status !== "active") return action("restore", memory);
  return [
    button("Edit", edit, { symbol: "edit" }),
    action(memory.pinned ? "unpin" : "pin", memory),
    action("retract", memory),
  ];
}

export async function openDrawer(id) {
  const content = h("div.content", { tabindex: -1, autofocus: true });
  const listening = new AbortController();
  let dialog;

  function leave() {
    listening.abort();
    dialog.close();
  }

  function draw({ versions }, shown) {
    const memory = versions.find((version) => version.id === shown);
    const edit = () => openEditor(memory, (saved) => (id = saved));
    const erase = button("Forget", () => forget(memory, leave), { symbol: "forget", style: "danger" });
    const code = h("div.linked");
    id = shown;
    put(
      content,
      h("header", {}, labels(memory), iconButton("Close", "close", leave)),
      h("p.text.full", {}, prose(memory.text)),
      h("div.actions", {}, choices(memory, edit), erase),
      facts(memory, leave),
      code,
      versions.length > 1 && history(versions, memory, show),
    );
    content.focus();
    showCode(code, memory, leave);
  }

  const show = latest((wanted) => call("history", { id: wanted }), draw);
  await show(id);
  dialog = openDialog("drawer", "Memory", content);
  dialog.addEventListener("close", () => listening.abort());
  dialog.addEventListener("mousedown", (event) => event.target === dialog && leave());
  events.addEventListener("changed", () => show(id), { signal: listening.signal });
}
