// Terms accepted from a pasted passage join the draft with their sentence as evidence.
import { editBetween } from "./facts.js";

export function watchPassage(element, editor) {
  const { draft } = editor;
  const takeBack = new Map(); // For each accepted mention, the edit that restores what was there before.
  const keyOf = ({ id, absent, quote }) => JSON.stringify([id, absent, quote]);

  element.addEventListener("mention-accept", (event) => {
    const { id, label, absent, quote } = event.detail;
    if (draft.finding(id)?.present === absent) {
      event.preventDefault();
      editor.announce(`${label} is already listed as ${absent ? "present" : "absent"}. Change it there first.`);
      return;
    }
    draft.terms[id] ??= { label };
    const before = draft.content;
    editor.merge(`Added ${label}${absent ? " as absent" : ""}`, { findings: [{ term: id, present: !absent, references: editor.cited, quote }] });
    takeBack.set(keyOf(event.detail), editBetween(draft.content, before));
  });

  element.addEventListener("mention-retract", ({ detail }) => editor.apply(`Took back ${detail.label}`, takeBack.get(keyOf(detail))));
}
