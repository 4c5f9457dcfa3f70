// The panel under an opened finding: presence, attributes, evidence, and a step to a broader or narrower term.
import { TermBrowser } from "../ontology/browser.js";
import { h } from "../site/dom.js";
import { keyed, onEntry, place, redraw } from "./elements.js";
import { frequencyField } from "./frequency.js";
import { referenceTitle } from "./references.js";

function presenceField(id, set) {
  const radios = [true, false].map((present) =>
    h("input", { type: "radio", class: "btn-check", name: id, id: `${id}-${present}`, onchange: () => set(present) }));
  const labels = ["Present", "Absent"].map((text, n) => h("label", { class: "btn btn-sm btn-secondary", for: radios[n].id }, text));
  return {
    element: h("div", {},
      h("div", { class: "form-label", id }, "In this disease"),
      h("div", { class: "btn-group", role: "radiogroup", "aria-labelledby": id }, radios[0], labels[0], radios[1], labels[1])),
    update: (present) => (radios[present ? 0 : 1].checked = true),
  };
}

function choiceField(id, { name, label, usual, others }, set) {
  const options = (values) => values.map((value) => h("option", { value: value.id }, value.label));
  const imported = h("option", { hidden: true }); // A value that the list does not offer.
  const select = h("select", { id, class: "form-select form-select-sm", onchange: () => set({ [name]: select.value }) },
    h("option", { value: "" }, "Not reported"), options(usual),
    others.length > 0 && h("optgroup", { label: "Less usual" }, options(others)), imported);
  return {
    element: h("div", {}, h("label", { class: "form-label", for: id }, label), select),
    update({ [name]: value = "" }) {
      imported.value = imported.textContent = value || "none";
      select.value = value;
    },
  };
}

function evidenceField(id, term, editor, limits) {
  const list = h("div", { class: "cited" });
  const boxes = keyed((key) => {
    const box = h("input", { type: "checkbox", class: "form-check-input", onchange: () => editor.cite([term], key, box.checked) });
    return h("label", {}, box, h("span"));
  });
  const entry = h("form", { class: "input-group input-group-sm" },
    h("input", { class: "form-control", "aria-label": "New reference for this term", placeholder: "Paste another reference", maxlength: limits.reference, autocomplete: "off" }),
    h("button", { class: "btn btn-secondary" }, "Cite"));
  onEntry(entry, (text) => editor.addReference(text, term));
  const quote = h("textarea", { id, class: "form-control form-control-sm", rows: 2, maxlength: limits.quote });
  quote.addEventListener("input", () => editor.set(term, "the quotation", { quote: quote.value }, { typing: id }));
  return {
    element: h("div", { class: "evidence" },
      h("fieldset", {}, h("legend", { class: "form-label" }, "References"), list, entry),
      h("div", {}, h("label", { class: "form-label", for: id }, "The source’s own words"), quote)),
    update(finding) {
      const shown = boxes(Object.keys(editor.draft.content.references));
      [...shown].forEach(([key, label], position) => {
        label.firstChild.checked = finding.references.includes(key);
        const text = `[${position + 1}] ${referenceTitle(editor.draft, key)}`;
        redraw(label.lastChild, text, () => [text]);
      });
      place(list, [...shown.values()]);
      // The server trims it, which must not eat the space that was just typed.
      if (quote.value.trim() !== (finding.quote ?? "").trim()) quote.value = finding.quote ?? "";
    },
  };
}

export function findingDetails(term, { editor, setup, onReplace }) {
  const id = (part) => `${term.replace(":", "-")}-${part}`;
  // Absent findings have no frequency but zero, so the old one cannot stay.
  const presence = presenceField(id("presence"), (present) => editor.set(term, "the presence", { present, frequency: "" }));
  const frequency = frequencyField(id("frequency"), setup.bands, (values, options) => editor.set(term, "the frequency", values, options));
  const choices = setup.attributes.map((attribute) =>
    choiceField(id(attribute.name), attribute, (values) => editor.set(term, `the ${attribute.label.toLowerCase()}`, values)));
  const evidence = evidenceField(id("quote"), term, editor, setup.limits);
  const browser = new TermBrowser({ release: editor.draft.saved.release, from: term, action: "Use this term instead", onPick: onReplace });
  browser.show(term);
  return {
    element: h("div", { class: "finding-details", id: id("details") },
      h("div", { class: "attributes" }, presence.element, frequency.elements, choices.map(({ element }) => element)),
      evidence.element, browser.element),
    update(finding) {
      presence.update(finding.present);
      frequency.update(finding.frequency);
      for (const field of [...choices, evidence]) field.update(finding);
    },
  };
}
