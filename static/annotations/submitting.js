// Submitting: save everything, show what stands in the way or deserves a second look, then post the form.
import { csrfToken } from "../site/api.js";
import { h } from "../site/dom.js";
import { linkButton, plural } from "./elements.js";
import { referenceTitle } from "./references.js";
import { lateChanges } from "./status.js";

// With nothing left to save, the last read only refreshes the warnings. A slow one must not make the submission late.
const LAST_READ_TIMEOUT_MS = 300;

function syncBeforeSubmitting(draft) {
  if (draft.pending.length) return draft.sync();
  return Promise.race([draft.sync(), new Promise((resolve) => setTimeout(resolve, LAST_READ_TIMEOUT_MS, true))]);
}

function review({ draft, editor, setup, isSaved, goTo }) {
  const { content, saved } = draft;
  if (!isSaved) return { stops: [["Your latest edits could not be saved, so nothing was sent. They are kept in this browser. Try again when the page says “Saved”."]] };
  if (!content.findings.length) return { stops: [["Add at least one term first."]] };
  const named = (term, text = editor.name(term)) => linkButton(text, () => goTo(term));
  const uncited = setup.requireReferences ? content.findings.filter(({ references }) => !references.length) : [];
  const cited = new Set(content.findings.flatMap(({ references }) => references));
  const titles = (test) => saved.citations.filter((c) => cited.has(c.key) && test(c)).map(({ key }) => referenceTitle(draft, key));
  const listed = (sections) => sections.filter(([, items]) => items.length);
  return {
    stops: listed([[`Each term needs a reference. ${plural(uncited.length, "term")} ha${uncited.length === 1 ? "s" : "ve"} none:`, uncited.map(({ term }) => named(term))]]),
    doubts: listed([
      ["These terms contradict each other:", saved.hints.filter(({ kind }) => kind === "contradiction").map(({ term, message }) => named(term, message))],
      ["These papers have been retracted:", titles((citation) => citation.is_retracted)],
      ["These references were not found:", titles((citation) => citation.state === "missing")],
      ["Your last edits missed the deadline, so the draft goes without them:", saved.late_content ? lateChanges(draft) : []],
      ["These edits were not saved:", draft.refused.map(({ label }) => label)],
    ]),
  };
}

export function watchSubmitting(root, editor, findings, setup) {
  const [form, dialog] = [root.querySelector("[data-submit]"), root.querySelector("[data-review-dialog]")];
  const proceed = dialog.querySelector("[data-proceed]");
  const { draft } = editor;
  const goTo = (term) => {
    dialog.close();
    findings.open(term);
  };

  async function submit({ despiteDoubts }) {
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    // A reference or note that was typed but not yet added is meant to go too.
    for (const other of root.querySelectorAll("form[data-entry]")) other.requestSubmit();
    const { stops, doubts = [] } = review({ draft, editor, setup, goTo, isSaved: await syncBeforeSubmitting(draft) });
    form.ariaBusy = "false";
    // If the deadline passed while that waited its turn, the server decides whether the submission still counts.
    if (draft.isShutOut) return dialog.close();
    if (!stops.length && (despiteDoubts || !doubts.length)) {
      // Signing in again replaces the token that the page was sent with.
      form.elements.csrfmiddlewaretoken.value = csrfToken();
      return form.submit();
    }
    dialog.querySelector("h2").textContent = stops.length ? "Not ready yet" : "Worth a second look";
    dialog.querySelector("[data-review]").replaceChildren(...[...stops, ...doubts].map(([text, items]) =>
      h("div", {}, h("p", { class: "mb-1" }, text), items && h("ul", {}, items.map((item) => h("li", {}, item))))));
    proceed.hidden = stops.length > 0;
    dialog.showModal();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit({ despiteDoubts: false });
  });
  proceed.addEventListener("click", () => submit({ despiteDoubts: true }));
  dialog.querySelector("[data-back]").addEventListener("click", () => dialog.close());
}
