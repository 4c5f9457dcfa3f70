// A finding's frequency: one of HPO's bands, or a count such as 7 of 12.
import { h } from "../site/dom.js";

const COUNT = /^(\d+)\/(\d+)$/;

export function frequencyText(frequency, bands) {
  return bands.find(({ id }) => id === frequency)?.label ?? frequency?.replace(COUNT, "$1 of $2");
}

function faultOf(affected, examined) {
  if (!examined) return "At least one patient must have been examined.";
  return affected > examined ? "More patients are affected than were examined." : "";
}

/** `set` receives the frequency and, when that settles it, whether the finding is present. */
export function frequencyField(id, bands, set) {
  const number = (label) => h("input", { class: "form-control form-control-sm", inputmode: "numeric", maxlength: 7, "aria-label": label, "aria-describedby": `${id}-fault` });
  const [affected, examined] = [number("Patients affected"), number("Patients examined")];
  const percentage = h("option", { hidden: true }); // Only a file or a script brings one.
  const band = h("select", { id, class: "form-select form-select-sm" },
    h("option", { value: "" }, "Not reported"),
    bands.map(({ id: value, label, range }) => h("option", { value }, `${label} (${range})`)),
    percentage);
  const fault = h("p", { id: `${id}-fault`, class: "errorlist", role: "alert" });
  const count = h("div", { class: "count", role: "group", "aria-labelledby": `${id}-count` }, affected, "of", examined, "patients");
  let shown;

  band.addEventListener("change", () => {
    const chosen = bands.find((other) => other.id === band.value);
    set({ frequency: band.value, ...(chosen && { present: chosen.present }) });
  });

  function readCount(event) {
    const texts = [affected.value.trim(), examined.value.trim()];
    const [n, m] = texts.map(Number);
    const isComplete = texts.every((text) => /^\d+$/.test(text));
    const wrong = isComplete ? faultOf(n, m) : "Give two whole numbers, such as 7 of 12.";
    const isLeaving = event.type === "focusout" && !count.contains(event.relatedTarget);
    // "7 of 1" is on the way to "7 of 12", so a fault shows only once the count is finished.
    if (!wrong || !texts.some(Boolean)) fault.textContent = "";
    else if (isLeaving || event.key === "Enter") fault.textContent = `${wrong} This count is not saved.`;
    for (const input of [affected, examined]) input.setAttribute("aria-invalid", Boolean(fault.textContent));
    if (event.type !== "input") return;
    if (!wrong) set({ frequency: (shown = `${n}/${m}`), present: n > 0 }, { typing: id });
    else if (COUNT.test(shown)) set({ frequency: (shown = "") }, { typing: id });
  }
  for (const type of ["input", "focusout", "keydown"]) count.addEventListener(type, readCount);

  return {
    elements: [
      h("div", {}, h("label", { class: "form-label", for: id }, "Frequency"), band),
      h("div", { class: "count-field" }, h("div", { class: "form-label", id: `${id}-count` }, "Or a count"), count, fault),
    ],
    update(frequency = "") {
      const isBand = !frequency || bands.some((other) => other.id === frequency);
      Object.assign(percentage, { value: isBand ? "none" : frequency, textContent: frequencyText(frequency, bands) });
      band.value = frequency;
      if (frequency === shown) return;
      shown = frequency;
      [, affected.value, examined.value] = frequency.match(COUNT) ?? ["", "", ""];
      fault.textContent = "";
    },
  };
}
