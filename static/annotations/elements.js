// Redrawing without disturbing focus, and the few elements that every part of the annotator shares.
import { h } from "../site/dom.js";

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);
export const icon = (name) => document.getElementById("annotator-icons").content.querySelector(`[data-icon="${name}"] svg`).cloneNode(true);

/** Map.groupBy, which phones from before 2024 lack. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

export function linkButton(label, onclick, attributes) {
  return h("button", { type: "button", class: "link-button", onclick, ...attributes }, label);
}

export function removeButton(label, onclick) {
  return h("button", { type: "button", class: "icon-button", "aria-label": label, title: "Remove", onclick }, icon("x"));
}

/** Like replaceChildren, but an element that is already in its place is not touched. */
export function place(parent, elements) {
  const wanted = new Set(elements);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  elements.forEach((element, position) => {
    if (parent.children[position] !== element) parent.insertBefore(element, parent.children[position] ?? null);
  });
}

const drawn = new WeakMap();

/** Fill the element from `draw`, unless it already shows this state. */
export function redraw(element, state, draw) {
  const signature = JSON.stringify(state);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  element.replaceChildren(...draw().flat().filter(Boolean));
}

/** A function that gives one lasting object for each key, and forgets those whose keys have gone. */
export function keyed(make) {
  let kept = new Map();
  return (keys) => {
    kept = new Map(keys.map((key) => [key, kept.get(key) ?? make(key)]));
    return kept;
  };
}

/** Give `use` the text of a one-field form, which is then emptied. */
export function onEntry(form, use) {
  form.dataset.entry = "";
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const input = form.querySelector("input");
    const text = input.value.trim().replace(/\s+/g, " ");
    input.value = "";
    if (text) use(text);
  });
}
