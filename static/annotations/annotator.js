// Starts the annotator in `annotations/annotator.html`, and gives it its keyboard shortcuts.
import { TermAdder } from "./adding.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { FindingList } from "./findings.js";
import { Importer } from "./importing.js";
import { NoteList } from "./notes.js";
import { watchPassage } from "./passage.js";
import { ReferenceList } from "./references.js";
import { Status } from "./status.js";
import { watchSubmitting } from "./submitting.js";

function start(root) {
  const part = (name) => root.querySelector(`[data-${name}]`);
  const setup = { ...JSON.parse(document.getElementById("annotator-setup").textContent), searchInput: root.querySelector("term-search input") };
  const draft = new Draft(setup);
  const editor = new Editor(draft, (message) => part("message").replaceChildren(message));
  const findings = new FindingList(part("findings"), editor, setup);
  const views = [
    findings, new TermAdder(part("adding"), editor, findings), new ReferenceList(part("references"), editor),
    new NoteList(part("notes"), editor), new Status(root, draft),
  ];

  const toReferences = () => part("references").querySelector("input").focus();

  function render() {
    const hadFocus = root.contains(document.activeElement);
    views.forEach((view) => view.render());
    // Not `disabled`, which would drop the focus of someone who has just undone the last step.
    part("undo").ariaDisabled = !editor.undoable.length;
    part("redo").ariaDisabled = !editor.redoable.length;
    if (hadFocus && document.activeElement === document.body) part("findings").focus({ preventScroll: true });
  }

  function shortcut(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || root.querySelector("dialog[open]")) return;
    const key = (event.shiftKey ? "shift+" : "") + event.key.toLowerCase();
    // Inside a field that holds text, undo belongs to the field.
    const isTyping = event.target.matches("input:not([type=radio], [type=checkbox]), textarea") && event.target.value;
    const travel = !isTyping && { z: () => editor.undo(), "shift+z": () => editor.redo(), y: () => editor.redo() }[key];
    const action = travel || { k: () => setup.searchInput.focus(), j: toReferences, s: () => draft.sync() }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  draft.addEventListener("change", render);
  part("undo").addEventListener("click", () => editor.undo());
  part("redo").addEventListener("click", () => editor.redo());
  part("to-references").addEventListener("click", toReferences);
  document.addEventListener("keydown", shortcut);
  watchSubmitting(root, editor, findings, setup);
  if (part("text")) watchPassage(part("text"), editor);
  const importer = new Importer(part("import-dialog"), editor, setup);
  part("import").addEventListener("click", () => importer.open());
  render();
  draft.watch();
  root.removeAttribute("inert");
}

const root = document.getElementById("annotator");
if (root) start(root);
