// The shell: it signs in, shows the view that the address names, and reports what goes wrong.
//
// A view is a module whose `mount(root, argument)` builds it and returns the function that loads its data.

import { Disconnected, enter, events, Refusal } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, h, put } from "./dom.js";
import { openDrawer } from "./drawer.js";
import { capital } from "./format.js";
import { caution } from "./parts.js";
import { buildSidebar, markView, refreshProjects, refreshWaiting, VIEWS } from "./sidebar.js";
import * as code from "./views/code.js";
import * as conversations from "./views/conversations.js";
import * as memories from "./views/memories.js";
import * as patterns from "./views/patterns.js";
import * as retention from "./views/retention.js";
import * as review from "./views/review.js";

const MODULES = { memories, review, conversations, code, patterns, retention };
const CAUSES = {
  left: "The daemon has left, so nothing here can be loaded or changed. Run `slm ui` to carry on.",
  locked: "This page is not signed in: its link was used already, or the daemon has restarted. Run `slm ui`.",
};

let load = null;

/** Load the view's data again. The keyboard keeps its place, though the elements are new. */
async function reload() {
  const view = byId("view");
  view.ariaBusy = "true";
  await load().finally(() => (view.ariaBusy = "false"));
  restoreFocus();
  await refreshWaiting();
}

let lastItem = null;

function restoreFocus() {
  if (document.activeElement !== document.body || !lastItem) return;
  const items = [...document.querySelectorAll("[data-item]")];
  const same = items.find((item) => item.dataset.item === lastItem.id);
  (same ?? items[Math.min(lastItem.place, items.length - 1)])?.focus({ preventScroll: true });
}

function notePlace({ target }) {
  const item = target.closest?.("[data-item]") ?? target.closest?.("article")?.querySelector("[data-item]");
  if (item) lastItem = { id: item.dataset.item, place: [...document.querySelectorAll("[data-item]")].indexOf(item) };
}

async function route() {
  const ticket = location.hash.match(/^#ticket=([\w-]+)$/)?.[1];
  if (ticket) {
    load = null;
    await enter(ticket).finally(() => history.replaceState(null, "", "#/memories"));
  }
  const [, asked, argument] = location.hash.split("/");
  const name = VIEWS.includes(asked) ? asked : VIEWS[0];
  const root = h(`div.view.${name}`);
  markView(name);
  document.title = `${capital(name)} · slm`;
  put(byId("view"), root);
  scrollTo(0, 0);
  lastItem = null;
  load = MODULES[name].mount(root, argument && decodeURIComponent(argument));
  await Promise.all([reload(), refreshProjects()]);
}

function leaveProject() {
  history.replaceState(null, "", location.hash.split("/", 2).join("/"));
  return route();
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) toast(capital(event.reason.message), { failed: true });
  if (event.reason instanceof Refusal || event.reason instanceof Disconnected) event.preventDefault();
});
events.addEventListener("disconnected", ({ detail }) => put(byId("banner"), caution(CAUSES[detail])));
events.addEventListener("connected", () => {
  put(byId("banner"));
  if (load) reload();
});
events.addEventListener("changed", reload);
document.addEventListener("open-memory", ({ detail }) => openDrawer(detail));
document.addEventListener("focusin", notePlace);
document.addEventListener("close", () => setTimeout(restoreFocus), { capture: true });
addEventListener("hashchange", route);

buildSidebar(leaveProject);
route();
