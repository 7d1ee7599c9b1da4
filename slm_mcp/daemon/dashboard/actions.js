// The changes that can be made to a memory, wherever it is shown.

import { call, change } from "./api.js";
import { confirm, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { clip, counted } from "./format.js";
import { button } from "./parts.js";

const SIMPLE = {
  pin: ["Pin", "pin", "Pinned. Every conversation now starts with it."],
  unpin: ["Unpin", "pin", "Unpinned."],
  retract: ["Retract", "retract", "Retracted. It has left recall, and can be restored."],
  restore: ["Restore", "restore", "Restored."],
  approve: ["Approve", "check", "Approved. Assistants can now recall it."],
  "code confirm": ["Still true", "check", "Confirmed for the code as it is now."],
};

export function action(operation, memory, { label, symbol } = {}) {
  const [usualLabel, usualSymbol, outcome] = SIMPLE[operation];
  async function act() {
    await change(operation, { id: memory.id });
    toast(outcome);
  }
  return button(label ?? usualLabel, act, { symbol: symbol ?? usualSymbol });
}

/** Ask, and erase on a yes. `onagreed` runs first, since the memory is about to be gone. */
export async function forget(memory, onagreed) {
  const { preview, unnamed, to_cut } = await call("forget", { ids: [memory.id], dry_run: true });
  const quoted = (entry) => h("blockquote.text", {}, clip(entry.text, 300));
  const others = preview.filter((entry) => unnamed.includes(entry.id));
  const warning = "Every version, and all that came only from it, is erased from the store and its backups.";
  const content = [h("p.about", {}, `${warning} This cannot be undone.`), quoted(memory)];
  if (others.length > 0) content.push(h("p.about", {}, `${counted(others.length, "note", "notes")} would go with it:`), ...others.map(quoted));
  if (to_cut.length > 0) content.push(h("p.about", {}, `Its words would be cut out of ${counted(to_cut.length, "other memory", "other memories")}.`));
  if (!(await confirm("Forget this for good?", content, "Forget for good"))) return;
  onagreed();
  const { erased, receipt } = await change("forget", { ids: [memory.id] });
  const said = [
    `Erased ${counted(erased.length, "memory", "memories")}.`,
    receipt.also_in.length > 0 && `Other memories hold the same words: ${receipt.also_in.join(", ")}.`,
    receipt.files.length > 0 && `The text is still found in ${receipt.files.join(", ")}.`,
  ];
  toast(said.filter(Boolean).join(" "), { failed: !receipt.verified });
}
