// Whether the work is saved and, if not, why not and what will happen to it.
import { h } from "../site/dom.js";
import { icon, linkButton, plural, redraw } from "./elements.js";
import { editBetween } from "./facts.js";

const notice = (tone, ...children) => h("div", { class: `alert alert-${tone}` }, ...children);

function stateOf({ pending, refused, problem, saved }) {
  if (pending.length && problem) return ["unsaved", "cloud-off", `${plural(pending.length, "edit")} not saved`];
  if (pending.length) return ["saving", "refresh-cw", "Saving"];
  if (refused.length) return ["unsaved", "triangle-alert", `${plural(refused.length, "edit")} not saved`];
  return saved.is_closed ? ["closed", "lock", "Closed"] : ["saved", "check", "Saved"];
}

export function lateChanges(draft) {
  const changes = editBetween(draft.content, draft.latest).changes.map(([at, value]) => [...JSON.parse(at), value]);
  const name = (term) => draft.terms[term]?.label ?? term;
  const isNewOrGone = (term) => !draft.finding(term) || !draft.latest.findings.some((finding) => finding.term === term);
  const lines = changes.map(([kind, ...rest]) => {
    const [subject, value] = rest.slice(-2);
    const verb = value === null ? "Removed" : "Added";
    if (kind === "reference" || kind === "note") return `${verb} the ${kind} ${subject}`;
    if (!isNewOrGone(subject)) return `Changed ${name(subject)}`;
    return kind === "finding" && `${verb} ${name(subject)}`;
  });
  return [...new Set(lines.filter(Boolean))];
}

function problemNotice(problem, isDurable) {
  const kept = isDurable ? "Your edits are kept in this browser" : "This browser cannot store your edits, so keep this page open. They are held here";
  const signIn = `${document.body.dataset.signIn}?${new URLSearchParams({ next: location.pathname })}`;
  const link = h("a", { class: "alert-link", href: signIn, target: !isDurable && "_blank" }, "Sign in again");
  return {
    offline: notice("warning", h("strong", {}, "The server cannot be reached. "), `${kept}, and will be saved when it is back.`),
    "signed-out": notice("warning", h("strong", {}, "You are signed out. "), `${kept}. `, link, " to carry on."),
    gone: notice("warning", "Someone else is signed in now, or this draft was deleted. Unsaved edits wait in this browser for their author. ",
      h("a", { class: "alert-link", href: "/" }, "Go to the dashboard"), "."),
  }[problem];
}

function closedNotice(late) {
  return notice("info", h("strong", {}, "The deadline has passed. "), "The draft stays as it was at that moment.",
    late.length > 0 && [
      " These edits arrived too late. They are kept, and join the draft if your instructor gives you an extension:",
      h("ul", { class: "mb-0 mt-1" }, late.map((line) => h("li", {}, line))),
    ]);
}

export class Status {
  constructor(root, draft) {
    Object.assign(this, { root, draft });
    addEventListener("beforeunload", (event) => {
      // Stored edits would wait for the next visit, but a classroom computer may never see one.
      if (draft.pending.length && (draft.problem === "offline" || !draft.outbox.isDurable)) event.preventDefault();
    });
  }

  render() {
    const { draft, root } = this;
    const { problem, refused, saved: { is_closed: isClosed }, outbox: { isDurable } } = draft;
    const [state, iconName, text] = stateOf(draft);
    const badge = root.querySelector("[data-save-state]");
    badge.dataset.saveState = state;
    redraw(badge, text, () => [icon(iconName), text]);
    root.classList.toggle("is-closed", isClosed);
    // A tab that was left open at a shared computer stops showing the work once its author is signed out.
    root.classList.toggle("is-concealed", draft.isShutOut);
    if (draft.isShutOut) root.querySelector("dialog[open]")?.close();
    const late = isClosed ? lateChanges(draft) : [];
    redraw(root.querySelector("[data-notices]"), [problem, problem && isDurable, isClosed, late, refused], () => [
      problemNotice(problem, isDurable),
      !draft.isShutOut && isClosed && closedNotice(late),
      !draft.isShutOut && refused.map((edit) =>
        notice("danger", h("strong", {}, `Not saved: ${edit.label}. `), edit.refusal, " ", linkButton("Dismiss", () => draft.dismiss(edit)))),
    ]);
  }
}
