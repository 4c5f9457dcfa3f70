// Everything that an author can do to a draft, each as one step that can be undone.
import { applyEdits, editBetween, joinEdits } from "./facts.js";

const HISTORY_LENGTH = 200;

export class Editor {
  undoable = [];
  redoable = [];
  reading = []; // The references that new terms cite.

  constructor(draft, announce) {
    Object.assign(this, { draft, announce });
    draft.addEventListener("renamed", ({ detail: { renamed, known, translate } }) => {
      for (const step of [...this.undoable, ...this.redoable]) {
        Object.assign(step, { forward: translate(step.forward), back: translate(step.back) });
      }
      this.reading = this.reading.flatMap((key) => (Object.hasOwn(renamed, key) ? renamed[key] : [key]));
      if (Object.values(renamed).flat().every((key) => Object.hasOwn(known, key))) announce("That reference is already listed.");
    });
  }

  name(term) {
    return this.draft.terms[term]?.label ?? term;
  }

  /** `mutate` changes a copy of the content. Successive steps with the same `typing` are undone together. */
  change(label, mutate, { typing } = {}) {
    const before = this.draft.content;
    const after = structuredClone(before);
    mutate(after, (term) => after.findings.find((finding) => finding.term === term) ?? { references: [] });
    const forward = editBetween(before, after);
    if (!forward.changes.length) return;
    const step = { label, forward, back: editBetween(after, before), typing };
    if (typing && this.undoable.at(-1)?.typing === typing) {
      const earlier = this.undoable.pop();
      Object.assign(step, { forward: joinEdits(earlier.forward, forward), back: joinEdits(step.back, earlier.back) });
    }
    this.undoable = [...this.undoable.slice(1 - HISTORY_LENGTH), step];
    this.redoable = [];
    this.#send(label, forward, { isTyping: Boolean(typing) });
  }

  apply(label, edit) {
    this.change(label, (content) => Object.assign(content, applyEdits(content, [edit])));
  }

  undo() {
    this.#travel(this.undoable, this.redoable, "back", "Undone");
  }

  redo() {
    this.#travel(this.redoable, this.undoable, "forward", "Redone");
  }

  #travel(from, to, direction, verb) {
    if (!from.length || this.draft.saved.is_closed || this.draft.isShutOut) return;
    const step = { ...from.pop(), typing: undefined };
    to.push(step);
    this.#send(`${verb}: ${step.label}`, step[direction]);
  }

  #send(label, edit, options) {
    // Labels travel with the edit, so that it can be shown again before the server has seen it.
    const mentioned = new Set(edit.changes.map(([at]) => JSON.parse(at).at(-1)));
    const terms = Object.fromEntries(Object.entries(this.draft.terms).filter(([term]) => mentioned.has(term)));
    this.draft.add({ ...edit, label, terms }, options);
    if (!options?.isTyping) this.announce(`${label}.`);
  }

  /** The references that a new term cites. */
  get cited() {
    return this.reading.filter((key) => Object.hasOwn(this.draft.content.references, key));
  }

  /** `hit` is a term from the search API. */
  addTerm({ id, label, system, absent }) {
    this.draft.terms[id] = { label, system };
    this.change(`Added ${label}${absent ? " as absent" : ""}`, ({ findings }) => {
      findings.push({ term: id, present: !absent, references: this.cited });
    });
  }

  /** Nothing in the draft is overwritten: a term that is listed only gains references and details that it lacks. */
  merge(label, { findings, references = {}, notes = [] }) {
    this.change(label, (content) => {
      const listed = new Map(content.findings.map((finding) => [finding.term, finding]));
      for (const finding of findings) {
        const own = listed.get(finding.term);
        if (!own) listed.set(finding.term, { ...finding });
        else if (own.present === finding.present) listed.set(own.term, { ...finding, ...own, references: [...own.references, ...finding.references] });
      }
      content.findings = [...listed.values()];
      for (const key of [...Object.keys(references), ...findings.flatMap((finding) => finding.references)]) {
        content.references[key] ??= references[key] ?? key;
      }
      content.notes.push(...notes);
    });
  }

  removeTerm(term) {
    this.change(`Removed ${this.name(term)}`, (content) => {
      content.findings = content.findings.filter((finding) => finding.term !== term);
    });
  }

  /** Its attributes and references stay. */
  replaceTerm(term, { id, label, system }) {
    this.draft.terms[id] = { label, system };
    this.change(`Replaced ${this.name(term)} with ${label}`, (_, find) => Object.assign(find(term), { term: id }));
  }

  set(term, what, values, options) {
    this.change(`Changed ${what} of ${this.name(term)}`, (_, find) => Object.assign(find(term), values), options);
  }

  cite(terms, key, isCited = true) {
    const what = terms.length === 1 ? this.name(terms[0]) : `${terms.length} terms`;
    this.change(isCited ? `Cited a reference for ${what}` : `Removed a reference from ${what}`, (_, find) => {
      for (const finding of terms.map(find)) {
        finding.references = [...finding.references.filter((other) => other !== key), ...(isCited ? [key] : [])];
      }
    });
  }

  /** The text is its own key until the server has read it, so this works with no network. */
  addReference(text, term) {
    if (!term) this.reading = [text];
    if (Object.hasOwn(this.draft.content.references, text)) this.announce("That reference is already listed.");
    this.change(term ? `Cited a reference for ${this.name(term)}` : "Added a reference", (content, find) => {
      content.references = { ...content.references, [text]: text };
      find(term).references.push(text);
    });
  }

  removeReference(key) {
    this.change("Removed a reference", ({ findings, references }) => {
      delete references[key];
      for (const finding of findings) finding.references = finding.references.filter((other) => other !== key);
    });
  }

  addNote(text) {
    this.change(`Noted “${text}”`, ({ notes }) => notes.push(text));
  }

  removeNote(text) {
    this.change(`Removed the note “${text}”`, (content) => {
      content.notes = content.notes.filter((note) => note !== text);
    });
  }
}
