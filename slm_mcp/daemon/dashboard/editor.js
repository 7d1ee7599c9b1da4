// The form for a new note, or for a new version of one.

import { call, Disconnected, events } from "./api.js";
import { openDialog, toast } from "./dialogs.js";
import { h, put } from "./dom.js";
import { counted } from "./format.js";
import { button, caution } from "./parts.js";

export const NOTE_KINDS = ["note", "fact", "decision", "convention", "rule", "preference", "correction", "fix", "task"];

const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
const tick = (label, control) => h("label.tick", {}, control, label);

/** Edit `memory`, or write a new note if there is none. `onsaved` gets the new id. */
export function openEditor(memory, onsaved = () => {}) {
  const text = h("textarea", { rows: 6, required: true, autofocus: true, spellcheck: "false" });
  text.value = memory?.text ?? "";
  const kinds = NOTE_KINDS.map((name) => h("option", { selected: name === memory?.kind }, name));
  const kind = h("select", {}, kinds);
  const tags = h("input", { value: memory?.tags.join(", "), placeholder: "separated by commas" });
  const [pin, everywhere] = [h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
  const problem = h("div", { role: "alert" });

  async function save(event) {
    event.preventDefault();
    const typed = tags.value.split(",").map((tag) => tag.trim()).filter(Boolean);
    const note = { text: text.value, kind: kind.value, tags: tags.value === tags.defaultValue ? null : typed };
    let saved;
    try {
      saved = await (memory
        ? call("edit", { ...note, id: memory.id })
        : call("remember", { ...note, pin: pin.checked, global: everywhere.checked }));
    } catch (error) {
      // The form stays open, so that nothing typed is lost.
      const advice = "Not saved: the daemon is out of reach. Run `slm ui`, then save again here.";
      put(problem, caution(error instanceof Disconnected ? advice : error.message));
      return;
    }
    dialog.close();
    onsaved(saved.id);
    events.dispatchEvent(new Event("changed"));
    toast(saved.masked ? `Saved, with ${counted(saved.masked, "secret")} masked.` : "Saved.");
  }

  const title = memory ? "Edit memory" : "New note";
  const form = h(
    "form",
    {
      autocomplete: "off",
      onsubmit: save,
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
    },
    h("h2", {}, title),
    h("p.about", {}, memory ? "The present text stays in its history." : "One fact, with its reason, works best."),
    field("Text", text),
    h("div.pair", {}, field("Kind", kind), field("Tags", tags)),
    !memory && h("div.actions", {}, tick("Pin it", pin), tick("For all projects", everywhere)),
    problem,
    h("div.actions.end", {}, button("Cancel", () => dialog.close()), h("button.solid", {}, "Save")),
  );
  const dialog = openDialog("box", title, form);
}
