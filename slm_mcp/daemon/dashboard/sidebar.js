// The project switcher, the links to the views, and the theme.

import { call, project, setProject } from "./api.js";
import { byId, h, latest, put } from "./dom.js";
import { capital, number } from "./format.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keys.js";
import { iconButton } from "./parts.js";

export const VIEWS = ["memories", "review", "conversations", "code", "patterns", "retention"];

const waiting = h("span.count");
const root = document.documentElement;

function switchTheme() {
  const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

export function buildSidebar(onproject) {
  if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme");
  const link = (name) => h("a", { href: `#/${name}` }, icon(name), capital(name), name === "review" && waiting);
  put(byId("views"), VIEWS.map(link));
  put(byId("tools"), iconButton("Switch theme", "theme", switchTheme), iconButton("Shortcuts", "keys", showShortcuts));
  byId("project").addEventListener("change", (event) => {
    setProject(event.target.value);
    onproject();
  });
}

export function markView(name) {
  [...byId("views").children].forEach((link, place) => (link.ariaCurrent = VIEWS[place] === name ? "page" : null));
}

function listProjects({ projects }) {
  const options = projects.map((known) => {
    const folder = known.current ? project() : known.folders.at(-1);
    const hasNamesake = projects.some((other) => other !== known && other.name === known.name);
    const label = hasNamesake && folder ? `${known.name} (${folder})` : known.name;
    return h("option", { value: folder, selected: known.current, disabled: !folder }, label);
  });
  const outside = h("option", { value: "", selected: !projects.some((known) => known.current) }, "No project");
  put(byId("project"), options, outside);
}

function countWaiting(review) {
  const total = review.quarantined_total + review.conflicts_total + review.stale_total;
  put(waiting, total > 0 && number(total));
}

export const refreshProjects = latest(() => call("project list"), listProjects);
export const refreshWaiting = latest(() => call("review", { limit: 1 }), countWaiting);
