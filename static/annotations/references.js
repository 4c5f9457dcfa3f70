// The reference list, with titles and retractions as they arrive.
import { h } from "../site/dom.js";
import { groupBy, keyed, linkButton, onEntry, place, plural, redraw, removeButton, tag } from "./elements.js";

const STATES = {
  waiting: ["Looking it up", ""],
  missing: ["Not found: check it", "warn"],
  unchecked: ["Unchecked", ""],
};

function citationOf(draft, key) {
  return draft.citations.get(key) ?? { key, heading: key, state: "unchecked" };
}

export function referenceTitle(draft, key) {
  return citationOf(draft, key).heading;
}

export class ReferenceList {
  #items = keyed(() => h("li", { class: "reference" }));

  constructor(section, editor) {
    Object.assign(this, { section, editor, draft: editor.draft, input: section.querySelector("input") });
    onEntry(section.querySelector("form"), (text) => editor.addReference(text));
  }

  render() {
    const { content, saved } = this.draft;
    const items = this.#items(Object.keys(content.references));
    const citations = [...items.keys()].map((key) => citationOf(this.draft, key));
    const uncited = this.#uncited();
    const uses = groupBy(content.findings.flatMap(({ references }) => references), (key) => key);
    citations.forEach((citation, position) => {
      const twin = citations.findIndex(({ pmid, doi }) => (pmid && pmid === citation.pmid) || (doi && doi === citation.doi));
      const state = { citation, number: position + 1, sameAs: twin < position && twin + 1, uses: uses.get(citation.key)?.length, uncited: uncited.length, isClosed: saved.is_closed };
      redraw(items.get(citation.key), state, () => this.#draw(state));
    });
    place(this.section.querySelector("ol"), [...items.values()]);
  }

  #uncited() {
    return this.draft.content.findings.filter(({ references }) => !references.length).map(({ term }) => term);
  }

  #draw({ citation, number, sameAs, uses, uncited, isClosed }) {
    const { key, heading, byline, link, state } = citation;
    const then = (act) => () => {
      this.input.focus();
      act();
    };
    return [
      h("span", { class: "cites" }, `[${number}]`),
      h("div", {},
        h(link ? "a" : "span", { class: "title", ...(link && { href: link, target: "_blank", rel: "noreferrer" }) }, heading),
        h("div", { class: "muted" }, byline),
        h("div", { class: "marks" },
          citation.is_retracted && tag("Retracted", "bad"),
          STATES[state] && tag(...STATES[state]),
          sameAs > 0 && tag(`Same paper as [${sameAs}]`, "warn"),
          h("span", { class: "muted" }, uses ? `Cited for ${plural(uses, "term")}` : "Not cited yet")),
        !isClosed && uncited > 0
          && linkButton(`Cite for the ${uncited === 1 ? "term" : `${uncited} terms`} with no reference`, then(() => this.editor.cite(this.#uncited(), key)))),
      !isClosed && removeButton(`Remove reference ${number}`, then(() => this.editor.removeReference(key))),
    ];
  }
}
