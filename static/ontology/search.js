// <term-search> and <disease-search> wrap an <input>, list matches after it as ordinary buttons, and
// announce a choice with a bubbling "pick" event whose detail is the API's hit. With `data-opens="/path/"`,
// a choice opens that path plus its id. Results stay when focus moves on, as screen readers need.
import { api } from "../site/api.js";
import { h } from "../site/dom.js";
import { ROOT, searchTerms, TermBrowser } from "./browser.js";

const PAUSE_MS = 120;
const RELATED_NAMED = 3;

class Search extends HTMLElement {
  connectedCallback() {
    if (this.input) return;
    this.input = this.querySelector("input");
    this.status = h("p", { class: "search-status", role: "status" }, this.querySelector("[data-chosen]")?.textContent);
    this.querySelector("[data-chosen]")?.remove();
    this.results = h("ul", { class: "search-results" });
    this.append(this.status, this.results);
    this.input.addEventListener("input", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.search(), PAUSE_MS);
    });
    this.addEventListener("keydown", (event) => this.steer(event));
  }

  /** Resolves to whether these results are the ones on show: a late reply never replaces a newer one. */
  async search() {
    clearTimeout(this.timer);
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    const query = this.input.value.trim();
    try {
      this.show(query ? await this.fetch(query, signal) : [], query);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      this.show([], null);
      this.status.textContent = error.status === 401 ? "Sign in again to search." : "Search is unavailable. Check your connection.";
      return false;
    }
  }

  show(hits, query) {
    this.shown = query;
    this.results.replaceChildren(...hits.map((hit) => h("li", {}, this.render(hit))));
    if (hits.length) this.status.textContent = `${hits.length} ${hits.length === 1 ? "match" : "matches"}`;
    else this.status.replaceChildren(...(query ? this.noMatch() : []));
  }

  button(hit, ...details) {
    const matched = hit.matched && hit.matched !== hit.label && hit.matched !== hit.id;
    return h("button", { type: "button", class: "hit", onclick: () => this.pick(hit) },
      h("strong", {}, hit.label), h("span", { class: "code" }, hit.id), " ",
      hit.absent && h("span", { class: "tag bad" }, "as absent"),
      matched && h("small", { class: "matched" }, `Also called “${hit.matched}”`), details);
  }

  pick(hit) {
    if (this.dataset.opens) return location.assign(`${this.dataset.opens}${hit.id}/`);
    this.clear();
    this.dispatchEvent(new CustomEvent("pick", { detail: hit, bubbles: true }));
  }

  clear() {
    clearTimeout(this.timer);
    this.request?.abort();
    this.input.value = "";
    this.show([], "");
    this.input.focus();
  }

  async steer(event) {
    const stops = [this.input, ...this.results.querySelectorAll(".hit")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const here = event.target.closest(".search-results > li")?.querySelector(".hit") ?? event.target;
    if (step && stops.includes(here)) {
      event.preventDefault();
      stops[stops.indexOf(here) + step]?.focus();
    } else if (event.key === "Escape") {
      this.input.focus();
      if (this.browser?.element.isConnected) this.search();
    } else if (event.key === "Enter" && event.target === this.input) {
      event.preventDefault();
      if (this.shown === this.input.value.trim() || (await this.search())) this.results.querySelector(".hit")?.click();
    }
  }
}

class TermSearch extends Search {
  fetch(q, signal) {
    return searchTerms(q, { release: this.dataset.release, top: 8, signal });
  }

  show(hits, query) {
    this.browser?.element.remove();
    super.show(hits, query);
  }

  /** Open the term browser in place of the results, at the organ systems unless a term is named. */
  browse(id = ROOT, absent = false) {
    this.show([], null);
    const action = this.dataset.opens ? "Open this term" : `Add this term${absent ? " as absent" : ""}`;
    this.browser = new TermBrowser({ release: this.dataset.release, action, onPick: (term) => this.pick({ ...term, absent }) });
    const back = () => {
      this.input.focus();
      this.search();
    };
    this.status.append(h("button", { type: "button", class: "link-button", onclick: back }, this.input.value.trim() ? "Back to the matches" : "Close the browser"));
    this.append(this.browser.element);
    this.browser.show(id, { takeFocus: true });
  }

  render(hit) {
    const names = (heading, terms) => terms.length > 0 && h("span", {},
      h("b", {}, terms.length > 1 ? `${terms.length} ${heading.toLowerCase()}: ` : `${heading}: `),
      terms.slice(0, RELATED_NAMED).map(({ label }) => label).join(", "), terms.length > RELATED_NAMED ? "… " : " ");
    return [
      this.button(hit, hit.definition && h("small", { class: "definition" }, hit.definition)),
      h("button", { type: "button", class: "related", title: "Browse from here", onclick: () => this.browse(hit.id, hit.absent) },
        names("Broader", hit.parents), names("Narrower", hit.children), h("u", {}, "Browse")),
    ];
  }

  noMatch() {
    const browse = h("button", { type: "button", class: "link-button", onclick: () => this.browse() }, "browse by organ system");
    return ["No match. Try other words, or ", browse, "."];
  }
}

class DiseaseSearch extends Search {
  fetch(q, signal) {
    return api(`/api/v1/diseases/?${new URLSearchParams({ q, top: 8 })}`, { signal });
  }

  render(hit) {
    return this.button(hit);
  }

  noMatch() {
    return ["No match. Try other words, or an OMIM or ORPHA number."];
  }

  pick(hit) {
    super.pick(hit);
    // As a form field, the input keeps the id and the name stands beside it.
    if (this.input.name) {
      this.input.value = hit.id;
      this.status.textContent = hit.label;
    }
  }
}

customElements.define("term-search", TermSearch);
customElements.define("disease-search", DiseaseSearch);
