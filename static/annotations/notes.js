// Findings for which the author found no term.
import { h } from "../site/dom.js";
import { onEntry, redraw, removeButton } from "./elements.js";

export class NoteList {
  constructor(section, editor) {
    Object.assign(this, { section, editor });
    onEntry(section.querySelector("form"), (text) => editor.addNote(text));
  }

  render() {
    const { content: { notes }, saved: { is_closed: isClosed } } = this.editor.draft;
    redraw(this.section.querySelector("ul"), [notes, isClosed], () => notes.map((note) =>
      h("li", { class: "note" }, h("span", {}, note), !isClosed && removeButton(`Remove the note ${note}`, () => {
        this.section.querySelector("input").focus();
        this.editor.removeNote(note);
      }))));
  }
}
