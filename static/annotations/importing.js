// Importing a file or list: the server reads it, the author settles each row that was not understood, and the
// result joins the draft as one edit that can be undone.
import { api } from "../site/api.js";
import { h } from "../site/dom.js";
import { plural } from "./elements.js";
import { frequencyText } from "./frequency.js";

const AS_NOTE = "note";

export class Importer {
  constructor(dialog, editor, setup) {
    Object.assign(this, { dialog, editor, setup, form: dialog.querySelector("form"), preview: dialog.querySelector("[data-preview]") });
    const { file, text } = this.form.elements;
    file.addEventListener("change", () => (text.value = ""));
    text.addEventListener("input", () => (file.value = ""));
    dialog.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#read(file.files[0], text.value);
    });
  }

  open() {
    this.dialog.showModal();
    this.#turnTo(this.form);
  }

  #turnTo(page) {
    for (const other of [this.form, this.preview]) other.hidden = other !== page;
    this.dialog.querySelector("h2").focus();
  }

  async #read(file, text) {
    const [fault, button] = [this.form.querySelector(".errorlist"), this.form.querySelector(".btn-primary")];
    fault.textContent = file || text.trim() ? "" : "Choose a file, or paste some terms.";
    if (fault.textContent) return;
    const body = new FormData();
    body.append(...(file ? ["file", file] : ["text", text]));
    button.textContent = "Reading…";
    try {
      this.#show(await api(this.setup.importUrl, { body }));
    } catch (error) {
      fault.textContent = error.status ? error.message : "The server cannot be reached, or the file has changed. Choose it again.";
    }
    button.textContent = "Preview";
  }

  #show({ content, terms, remarks, notices }) {
    const { draft } = this.editor;
    const name = ({ term, present }) => terms[term].label + (present ? "" : " (absent)");
    const skipped = remarks.filter((remark) => remark.is_skipped).map((remark, position) => ({ ...remark, choice: this.#choice(remark, position, name) }));
    const changed = remarks.filter((remark) => !remark.is_skipped);
    const listed = content.findings.filter(({ term }) => draft.finding(term));
    const opposed = listed.filter(({ term, present }) => draft.finding(term).present !== present);
    const warnings = [...notices, opposed.length && `Your draft says the opposite of these, and stays as it is: ${opposed.map(name).join(", ")}.`];
    const counts = { "New terms": content.findings.length - listed.length, "Already listed": listed.length, References: Object.keys(content.references).length, "Not understood": skipped.length };
    const chosenIn = (choice) => choice.querySelector(":checked").value;
    const rows = (items) => h("ul", { class: "plain-list" }, items.map(({ line, text, message, choice }) =>
      h("li", { class: "remark" }, h("span", { class: "code" }, `Line ${line}: ${text}`), h("span", {}, message), choice)));

    const add = () => {
      const chosen = skipped.map(({ suggestions, choice }) => suggestions[chosenIn(choice)]).filter(Boolean);
      const notes = skipped.filter(({ choice }) => chosenIn(choice) === AS_NOTE).map(({ text }) => text);
      const findings = [...content.findings, ...chosen];
      Object.assign(draft.terms, terms);
      this.editor.merge(`Imported ${plural(findings.length, "term")}`, { ...content, findings, notes: [...content.notes, ...notes] });
      this.form.reset();
      this.dialog.close();
    };

    this.preview.replaceChildren(h("div", {},
      h("dl", { class: "stats" }, Object.entries(counts).map(([label, count]) => h("div", {}, h("dt", {}, label), h("dd", {}, count)))),
      listed.length > 0 && h("p", { class: "muted" }, "A term that is already listed only gains the references and details that it lacks."),
      warnings.filter(Boolean).map((warning) => h("div", { class: "alert alert-warning" }, warning)),
      skipped.length > 0 && [h("h3", {}, "Not understood"), rows(skipped)],
      changed.length > 0 && [h("h3", {}, "Read with a change"), rows(changed)],
      content.findings.length > 0 && h("details", { open: !remarks.length }, h("summary", {}, "The terms that were understood"),
        h("ul", {}, content.findings.map((finding) =>
          h("li", {}, [name(finding), frequencyText(finding.frequency, this.setup.bands)].filter(Boolean).join(", "))))),
      h("div", { class: "actions" },
        h("button", { type: "button", class: "btn btn-secondary", onclick: () => this.#turnTo(this.form) }, "Back"),
        h("button", { type: "button", class: "btn btn-primary", onclick: add }, "Add to my draft"))));
    this.#turnTo(this.preview);
  }

  #choice({ line, suggestions }, position, name) {
    const options = [...suggestions.map((suggestion, n) => [n, name(suggestion)]), [AS_NOTE, "Keep it as a note"], ["", "Leave it out"]];
    return h("div", { class: "choices", role: "radiogroup", "aria-label": `What line ${line} means` }, options.map(([value, label]) =>
      h("label", {}, h("input", { type: "radio", name: `remark-${position}`, value, checked: value === "" }), label)));
  }
}
