// What appears above the page: dialogs, questions and passing messages.

import { h } from "./dom.js";
import { prose } from "./format.js";
import { button } from "./parts.js";

const TOAST_MILLISECONDS = 8000;

export function openDialog(style, label, ...content) {
  const dialog = h(`dialog.${style}`, { "aria-label": label, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the person agreed. The focus starts on Cancel. */
export function confirm(title, content, agreement) {
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = true;
  const agree = button(agreement, () => dialog.close("yes"), { style: "danger.solid" });
  const dialog = openDialog("box", title, h("h2", {}, title), content, h("div.actions.end", {}, cancel, agree));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export function toast(text, { failed = false } = {}) {
  document.querySelector(".toast")?.remove();
  const message = h("div.toast", { role: failed ? "alert" : "status", popover: "manual" }, prose(text));
  document.body.append(message);
  message.showPopover();
  setTimeout(() => message.remove(), TOAST_MILLISECONDS);
}
