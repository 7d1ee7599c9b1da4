// Keyboard shortcuts.

import { openDialog } from "./dialogs.js";
import { byId, h } from "./dom.js";
import { openEditor } from "./editor.js";
import { button } from "./parts.js";

const SHORTCUTS = [
  [["/"], "Search"],
  [["j", "k"], "Next or previous item; the arrow keys work too"],
  [["Enter"], "Open the item"],
  [["n"], "New note"],
  [["Ctrl", "Enter"], "Save the note"],
  [["1", "…", "6"], "Go to a view"],
  [["Esc"], "Close"],
];

export function showShortcuts() {
  const rows = SHORTCUTS.map(([keys, effect]) => [
    h("dt", {}, keys.map((key) => (key === "…" ? key : h("kbd", {}, key)))),
    h("dd", {}, effect),
  ]);
  const close = h("div.actions.end", {}, button("Close", () => dialog.close()));
  const dialog = openDialog("box", "Shortcuts", h("h2", {}, "Shortcuts"), h("dl.facts", {}, rows), close);
}

const searchField = () => document.querySelector(".search input");

function move(step) {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) => item.checkVisibility());
  const place = items.indexOf(document.activeElement) + step;
  (place < 0 ? searchField() : items[place])?.focus();
}

function search() {
  if (searchField()) searchField().select();
  else location.hash = "#/memories/search";
}

function effectOf({ key, target }) {
  if (key === "ArrowDown" && target.matches("[data-item], .search input")) return () => move(1);
  if (key === "ArrowUp" && target.matches("[data-item]")) return () => move(-1);
  if (target.matches("input, textarea, select")) return null;
  if (/^[1-6]$/.test(key)) return () => byId("views").children[key - 1].click();
  return { "/": search, j: () => move(1), k: () => move(-1), n: () => openEditor(), "?": showShortcuts }[key];
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const effect = !document.querySelector("dialog[open]") && effectOf(event);
  if (effect) {
    event.preventDefault();
    effect();
  }
});
