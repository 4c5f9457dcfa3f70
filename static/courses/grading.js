// The comparator's keys and saved comments.

const form = document.getElementById("review");
const singleKeys = document.getElementById("single-keys");
const FIELDS = { a: "override", c: "comment" };
let isUnsaved = "unsaved" in form.dataset;

// Single keys can clash with speech input and screen readers, so they can be turned off.
singleKeys.checked = localStorage.getItem("grading-keys") !== "off";
singleKeys.addEventListener("change", () => localStorage.setItem("grading-keys", singleKeys.checked ? "on" : "off"));

form.addEventListener("input", ({ target }) => (isUnsaved ||= target !== singleKeys));
form.addEventListener("submit", () => (isUnsaved = false));
window.addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

form.addEventListener("click", ({ target }) => {
  const saved = target.closest("[data-comment]")?.dataset.comment;
  if (!saved) return;
  const { comment } = form.elements;
  comment.value = [comment.value.trim(), saved].filter(Boolean).join("\n");
  isUnsaved = true;
});

function actionFor(event) {
  const key = event.key.toLowerCase();
  const isChord = event.ctrlKey || event.metaKey;
  if (key === "enter" && isChord) return () => document.getElementById("save-next").click();
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    return key === "escape" && (() => event.target.blur());
  }
  if (isChord || event.altKey || event.repeat || !singleKeys.checked) return null;
  if (key in FIELDS) return () => form.elements[FIELDS[key]].focus();
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  return control && (() => control.click());
}

document.addEventListener("keydown", (event) => {
  const act = actionFor(event);
  if (!act) return;
  event.preventDefault();
  act();
});
