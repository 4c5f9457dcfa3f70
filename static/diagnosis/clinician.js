// The clinician's page. The findings live in this tab's memory alone, and go to the server only in POST bodies.
import { api, ApiError, csrfToken } from "../site/api.js";
import { h } from "../site/dom.js";

const form = document.getElementById("patient");
const results = document.getElementById("results");
const part = (name) => document.querySelector(`[data-${name}]`);
const findings = new Map(); // id → { label, excluded }
let filePatients = [];
let request;
let timer;
let edits = 0;
let savedEdits = 0;

function note(...notices) {
  part("notes").replaceChildren(...notices.map((notice) => h("p", {}, notice)));
}

function reason(error) {
  if (!(error instanceof ApiError)) return "The server cannot be reached. Your findings are still here.";
  if (error.status === 401) return "You are signed out. Sign in again in another tab; your findings stay here.";
  return error.body?.detail ?? (error.body ? Object.values(error.body).flatMap(Object.values).join(" ") : error.message);
}

async function post(url, signal) {
  const body = new URLSearchParams(new FormData(form));
  const headers = { "X-CSRFToken": csrfToken(), "HX-Request": "true" };
  const response = await fetch(url, { method: "POST", body, headers, signal });
  if (response.redirected) throw new ApiError(401);
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response;
}

/** A failure takes the ranking's place, so that an old ranking never stands beside newer findings. */
async function rank() {
  request?.abort();
  const { signal } = (request = new AbortController());
  try {
    results.innerHTML = await (await post(form.dataset.results, signal)).text();
  } catch (error) {
    if (signal.aborted) return;
    const retry = h("button", { type: "button", class: "btn btn-secondary btn-sm ms-2", onclick: rank }, "Try again");
    results.replaceChildren(h("div", { class: "alert alert-danger" }, h("span", { "data-summary": true }, reason(error)), retry));
  }
  results.ariaBusy = "false";
  part("announce").textContent = part("summary").textContent;
}

function findingRow([id, { label, excluded }]) {
  const kind = excluded ? "excluded" : "observed";
  const flip = () => {
    add({ id, label }, !excluded);
    document.getElementById(`state-${id}`).focus();
  };
  const remove = () => {
    findings.delete(id);
    changed();
    document.getElementById("finding-search").focus({ preventScroll: true });
  };
  const state = excluded ? "Excluded" : "Observed";
  return h("li", {},
    h("input", { type: "hidden", name: kind, value: id }),
    h("span", { class: "name" }, label, h("span", { class: "code" }, id)),
    h("button", { type: "button", id: `state-${id}`, class: `tag ${excluded ? "bad" : "good"}`, "aria-label": `${state}: ${label}. Change`, title: "Change", onclick: flip }, state),
    h("button", { type: "button", class: "btn-close", "aria-label": `Remove ${label}`, onclick: remove }));
}

function changed() {
  edits += 1;
  part("saved").textContent = "";
  part("findings").replaceChildren(...[...findings].map(findingRow));
  for (const button of document.querySelectorAll("[data-needs-findings]")) button.disabled = !findings.size;
  part("papers").hidden = form.elements.method.value === "likelihood";
  for (const field of form.querySelectorAll("[data-for]")) field.hidden = field.dataset.for !== form.elements.neighbourhood.value;
  results.ariaBusy = "true";
  // Several findings accepted at once make one request.
  clearTimeout(timer);
  timer = setTimeout(rank, 30);
}

function add({ id, label }, excluded) {
  findings.set(id, { label, excluded: Boolean(excluded) });
  changed();
}

function addPatient(patient) {
  for (const term of patient.observed) add(term, false);
  for (const term of patient.excluded) add(term, true);
  note(...patient.notices);
}

/** Another patient is another case: saving must not overwrite the one that was open. */
function startAfresh() {
  findings.clear();
  form.elements.sex.value = form.elements.id.value = form.dataset.case = "";
  history.replaceState(null, "", form.dataset.newCase);
  note();
  changed();
}

function showPatient(patient) {
  startAfresh();
  form.elements.sex.value = patient.sex;
  form.elements.id.value = patient.id.slice(0, 100);
  addPatient(patient);
}

async function read(body) {
  try {
    return await api(form.dataset.read, { body });
  } catch (error) {
    note(reason(error));
    return [];
  }
}

const isKept = () => edits === savedEdits || !findings.size;
const mayDiscard = () => isKept() || confirm("Discard the findings that are entered now?");

async function openFile(file) {
  const body = new FormData();
  body.append("file", file);
  const patients = await read(body);
  if (!patients.length || !mayDiscard()) return;
  filePatients = patients;
  document.getElementById("file-patient").replaceChildren(...patients.map((patient) => h("option", {}, patient.id)));
  part("chooser").hidden = patients.length < 2;
  if (patients.length > 1) part("file-way").open = true;
  showPatient(patients[0]);
}

async function addPasted() {
  const box = document.getElementById("pasted-ids");
  if (!box.value.trim()) return;
  const patients = await read({ text: box.value });
  if (patients.length > 1) return note("That holds several patients. Save it as a file, and open that.");
  for (const patient of patients) {
    addPatient(patient);
    box.value = "";
  }
}

async function save() {
  const data = new FormData(form);
  if (!data.get("id").trim()) {
    part("saved").textContent = "Give the case a code first.";
    return form.elements.id.focus();
  }
  const chosen = ["method", "top", "fusion", "neighbourhood", "k", "threshold"].filter((name) => data.get(name));
  const options = Object.fromEntries(chosen.map((name) => [name, data.get(name)]));
  Object.assign(options, { cohorts: data.getAll("cohorts"), use_crowd: data.has("use_crowd") });
  const body = { name: data.get("id"), observed: data.getAll("observed"), excluded: data.getAll("excluded"), sex: data.get("sex"), options };
  const { cases, case: open } = form.dataset;
  const sentEdits = edits;
  part("save").disabled = true;
  try {
    const saved = await api(open ? `${cases}${open}/` : cases, { method: open ? "PUT" : "POST", body });
    form.dataset.case = saved.id;
    history.replaceState(null, "", saved.url);
    savedEdits = sentEdits;
    part("saved").textContent = edits === sentEdits ? "Saved." : "Saved, but not your latest change.";
  } catch (error) {
    if (error.status === 404) form.dataset.case = "";
    part("saved").textContent = error.status === 404 ? "This case was deleted. Save again to keep it as a new one." : reason(error);
  }
  part("save").disabled = false;
}

async function download(url) {
  try {
    const response = await post(url);
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1] }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    note(reason(error));
  }
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("pick", ({ detail }) => add(detail, detail.absent));
form.addEventListener("mention-accept", ({ detail }) => add(detail, detail.absent));
form.addEventListener("mention-retract", ({ detail }) => findings.delete(detail.id) && changed());
form.addEventListener("change", ({ target }) => {
  if (target.id === "patient-file" && target.files.length) openFile(target.files[0]).then(() => (target.value = ""));
  else if (target.id === "file-patient") showPatient(filePatients[target.selectedIndex]);
  else if (target.name && target.name !== "id") changed();
});
part("add-pasted").addEventListener("click", addPasted);
part("save").addEventListener("click", save);
part("clear").addEventListener("click", () => mayDiscard() && startAfresh());
for (const button of document.querySelectorAll("[data-export]")) button.addEventListener("click", () => download(button.dataset.export));
results.addEventListener("click", ({ target }) => {
  const answer = target.closest("[data-answer]");
  if (answer) add(answer.parentElement.dataset, answer.dataset.answer === "excluded");
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.parentElement.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFile(event.dataTransfer.files[0]);
  });
}
addEventListener("beforeunload", (event) => {
  if (!isKept()) event.preventDefault();
});

const saved = JSON.parse(document.getElementById("saved-findings").textContent);
if (saved) {
  form.elements.sex.value = saved.sex;
  addPatient(saved);
}
// With no findings too, so that the server has its ranker ready for the first.
changed();
savedEdits = edits;
