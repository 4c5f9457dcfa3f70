// Stepping through HPO: one term at a time, with its broader terms above it and its narrower terms below.
import { api } from "../site/api.js";
import { h } from "../site/dom.js";

export const ROOT = "HP:0000118";

/** In the body, not the URL: the words or the term may describe a patient. */
export function searchTerms(q, { release = "", top, signal }) {
  return api("/api/v1/terms/", { body: { q, top, release }, signal });
}

export class TermBrowser {
  element = h("div", { class: "term-browser", role: "group", "aria-label": "Term browser" });
  #request;

  /** Each term but `from` has a button named `action`, which calls `onPick`. */
  constructor({ release, from, action, onPick }) {
    Object.assign(this, { release, from, action, onPick });
  }

  async show(id, { takeFocus = false } = {}) {
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    try {
      const [hit] = await searchTerms(id, { release: this.release, top: 1, signal });
      // Search offers no headings, such as the root. They can be passed through, but not picked.
      const term = hit ?? await api(`/api/v1/terms/${id}/?${new URLSearchParams({ release: this.release ?? "" })}`, { signal });
      this.element.replaceChildren(...this.#draw(term, Boolean(hit)).filter(Boolean));
    } catch {
      if (signal.aborted) return;
      const retry = h("button", { type: "button", class: "link-button", onclick: () => this.show(id, { takeFocus: true }) }, "Try again");
      this.element.replaceChildren(h("p", { class: "term-here", tabindex: -1 }, "Related terms are unavailable. ", retry));
    }
    if (takeFocus) this.element.querySelector(".term-here").focus();
  }

  #draw(term, canPick) {
    const isRoot = term.id === ROOT;
    return [
      !isRoot && this.#steps("Broader", term.parents),
      h("div", { class: "term-here", tabindex: -1 },
        h("div", {},
          h("strong", {}, isRoot ? "Organ systems" : term.label), " ", !isRoot && h("span", { class: "code" }, term.id),
          !isRoot && term.definition && h("small", {}, term.definition)),
        canPick && term.id !== this.from
          && h("button", { type: "button", class: "btn btn-sm btn-secondary", onclick: () => this.onPick(term) }, this.action)),
      this.#steps(isRoot ? "Pick one" : "Narrower", term.children),
    ];
  }

  #steps(heading, terms) {
    const step = ({ id, label }) =>
      h("button", { type: "button", class: "term-step", onclick: () => this.show(id, { takeFocus: true }) }, id === ROOT ? "All organ systems" : label);
    const shown = terms.filter(({ id }) => id !== "HP:0000001");
    return shown.length > 0
      && h("div", { class: "term-steps", role: "group", "aria-label": `${heading} terms` }, h("span", { "aria-hidden": "true" }, heading), h("div", {}, shown.map(step)));
  }
}
