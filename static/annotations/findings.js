// The findings under their organ systems, with their hints. One at a time is open for editing.
import { h } from "../site/dom.js";
import { findingDetails } from "./details.js";
import { groupBy, icon, keyed, linkButton, place, plural, redraw, removeButton, tag } from "./elements.js";
import { frequencyText } from "./frequency.js";

const LAST_HEADING = "Inheritance, course and history";

export class FindingList {
  #open = null;
  #rows = keyed((term) => this.#row(term));
  #groups = keyed((system) => h("section", {}, h("h3", { class: "system" }, system), h("ul")));

  constructor(section, editor, setup) {
    Object.assign(this, { section, editor, setup, draft: editor.draft });
    const values = setup.attributes.flatMap(({ usual, others }) => [...usual, ...others]);
    this.valueLabels = new Map(values.map(({ id, label }) => [id, label]));
  }

  /** Show the term's details and move there. */
  open(term) {
    const onReplace = (hit) => {
      if (this.draft.finding(hit.id)) this.editor.announce(`${hit.label} is already listed.`);
      else this.editor.replaceTerm(term, hit);
      this.open(hit.id);
    };
    if (!this.draft.saved.is_closed) this.#open = { term, ...findingDetails(term, { ...this, onReplace }) };
    this.render();
    this.rows.get(term)?.toggle.focus({ preventScroll: true });
    this.rows.get(term)?.element.scrollIntoView({ block: "nearest" });
  }

  close() {
    const row = this.rows.get(this.#open?.term);
    this.#open = null;
    this.render();
    row?.toggle.focus();
  }

  render() {
    const { content, terms, saved } = this.draft;
    const system = ({ term }) => terms[term]?.system ?? "Just added";
    const findings = [...content.findings].sort((a, b) =>
      (system(a) === LAST_HEADING) - (system(b) === LAST_HEADING) || system(a).localeCompare(system(b))
      || this.editor.name(a.term).localeCompare(this.editor.name(b.term)));
    this.rows = this.#rows(findings.map(({ term }) => term));
    if (saved.is_closed || !this.rows.has(this.#open?.term)) this.#open = null;
    const hints = saved.is_closed ? [] : saved.hints.filter(({ term, other }) => this.rows.has(term) && (!other || this.rows.has(other)));
    const numbers = new Map(Object.keys(content.references).map((key, position) => [key, position + 1]));
    const [hintsOf, findingsOf] = [groupBy(hints, ({ term }) => term), groupBy(findings, system)];
    for (const finding of findings) this.#update(finding, hintsOf.get(finding.term) ?? [], numbers);
    const groups = this.#groups([...findingsOf.keys()]);
    for (const [name, group] of groups) {
      place(group.lastChild, findingsOf.get(name).map(({ term }) => this.rows.get(term).element));
    }
    place(this.section.querySelector("[data-groups]"), [...groups.values()]);
    this.section.querySelector(".empty").hidden = findings.length > 0;
    const absent = findings.filter(({ present }) => !present).length;
    const counts = [plural(findings.length - absent, "present term"), absent && `${absent} absent`, hints.length && plural(hints.length, "hint")];
    this.section.querySelector("[data-count]").textContent = findings.length ? counts.filter(Boolean).join(" · ") : "";
  }

  #row(term) {
    const toggle = h("button", { type: "button", class: "finding-toggle", onclick: () => (this.#open?.term === term ? this.close() : this.open(term)) });
    const remove = removeButton(`Remove ${this.editor.name(term)}`, () => this.#remove(term));
    const [head, hints] = [h("div", { class: "finding-head" }, toggle, remove), h("div")];
    const element = h("li", { class: "finding", "data-term": term, onkeydown: (event) => this.#steer(event, term) });
    return { element, head, toggle, remove, hints };
  }

  #update(finding, hints, numbers) {
    const { term } = finding;
    const row = this.rows.get(term);
    const [isOpen, isClosed] = [this.#open?.term === term, this.draft.saved.is_closed];
    const cited = finding.references.map((key) => numbers.get(key)).sort((a, b) => a - b);
    redraw(row.toggle, [finding, cited, isOpen, isClosed], () => {
      row.toggle.setAttribute("aria-expanded", isOpen);
      row.toggle.disabled = row.remove.hidden = isClosed;
      return [icon("chevron-right"), this.#summary(finding, cited)];
    });
    redraw(row.hints, hints, () => hints.map((hint) => this.#hint(hint)));
    if (isOpen) this.#open.update(finding);
    place(row.element, [row.head, row.hints, ...(isOpen ? [this.#open.element] : [])]);
  }

  #summary(finding, cited) {
    const attributes = this.setup.attributes.map(({ name }) => finding[name]).filter(Boolean);
    const parts = [
      h("strong", {}, this.editor.name(finding.term)),
      h("span", { class: "code" }, finding.term),
      !finding.present && tag("Absent", "bad"),
      finding.frequency && tag(frequencyText(finding.frequency, this.setup.bands), "accent"),
      ...attributes.map((value) => tag(this.valueLabels.get(value) ?? value)),
      finding.sex && tag(finding.sex === "MALE" ? "Males" : "Females"),
      cited.length > 0 && h("span", { class: "cites" }, h("span", { class: "visually-hidden" }, "cites "), `[${cited.join(", ")}]`),
      !cited.length && this.setup.requireReferences && tag("Needs a reference", "warn"),
      finding.quote && h("q", {}, finding.quote),
    ];
    return h("span", { class: "finding-summary" }, parts.filter(Boolean).flatMap((part) => [part, " "]));
  }

  #hint({ kind, term, other, message }) {
    const isContradiction = kind === "contradiction";
    return h("p", { class: `hint ${kind}` }, icon(isContradiction ? "triangle-alert" : "lightbulb"),
      h("span", {}, isContradiction && h("strong", {}, "Contradiction. "), message, " ",
        kind === "redundant" && linkButton(`Drop ${this.editor.name(term)}`, () => this.#remove(term)),
        isContradiction && linkButton(`Go to ${this.editor.name(other)}`, () => this.open(other))));
  }

  #neighbour(term, step) {
    const terms = [...this.rows.keys()];
    return this.rows.get(terms[terms.indexOf(term) + step])?.toggle;
  }

  #remove(term) {
    (this.#neighbour(term, 1) ?? this.#neighbour(term, -1) ?? this.setup.searchInput).focus();
    this.editor.removeTerm(term);
  }

  #steer(event, term) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isOnRow = event.target === this.rows.get(term)?.toggle;
    if (event.key === "Escape") {
      this.close();
      this.setup.searchInput.focus();
    } else if (isOnRow && step) {
      event.preventDefault();
      this.#neighbour(term, step)?.focus();
    } else if (isOnRow && event.key === "Delete") {
      this.#remove(term);
    }
  }
}
