// The search box: adding a term, choosing the reference that new terms cite, and keeping words that find no term.
import { h } from "../site/dom.js";
import { icon, linkButton, redraw } from "./elements.js";
import { referenceTitle } from "./references.js";

export class TermAdder {
  #added = null;

  constructor(section, editor, findings) {
    const search = section.querySelector("term-search");
    const input = search.querySelector("input");
    const keep = section.querySelector("[data-keep]");
    Object.assign(this, { section, search, editor, findings, reading: section.querySelector("select") });
    let wantsDetails = false;

    search.addEventListener("keydown", (event) => (wantsDetails = event.key === "Enter" && event.shiftKey), true);
    search.addEventListener("pointerdown", () => (wantsDetails = false));
    search.addEventListener("pick", ({ detail: hit }) => {
      keep.hidden = true;
      this.#added = hit.id;
      const isNew = !editor.draft.finding(hit.id);
      if (isNew) editor.addTerm(hit);
      else editor.announce(`${hit.label} is already listed${editor.draft.finding(hit.id).present ? "" : ", as absent"}.`);
      if (wantsDetails || !isNew) findings.open(hit.id);
    });
    input.addEventListener("input", () => (keep.hidden = !input.value.trim()));
    keep.addEventListener("click", () => {
      editor.addNote(input.value.trim());
      search.clear();
      keep.hidden = true;
    });
    section.querySelector("[data-browse]").addEventListener("click", () => search.browse());
    this.reading.addEventListener("change", () => (editor.reading = [this.reading.value].filter(Boolean)));
  }

  render() {
    const { draft } = this.editor;
    this.search.dataset.release = draft.saved.release;
    const options = Object.keys(draft.content.references).map((key, n) => [key, `[${n + 1}] ${referenceTitle(draft, key).slice(0, 90)}`]);
    redraw(this.reading, options, () => [["", "No reference"], ...options].map(([value, label]) => h("option", { value }, label)));
    // A pasted list of references says nothing about which one is being read.
    if (this.editor.reading.length > 1) this.editor.reading = [];
    this.reading.value = options.find(([key]) => this.editor.reading.includes(key))?.[0] ?? "";

    const added = draft.finding(this.#added);
    redraw(this.section.querySelector("[data-added]"), [added?.term, added?.present], () => (added ? [
      icon("check"), ` ${this.editor.name(added.term)} is listed${added.present ? "" : " as absent"}. `,
      linkButton("Add its details", () => this.findings.open(added.term)),
    ] : []));
  }
}
