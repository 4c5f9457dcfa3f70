// Behaviour that every page has: local times, confirmations, copy buttons and htmx errors.
import { csrfToken } from "./api.js";

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function localiseTimes() {
  for (const time of document.querySelectorAll("time[datetime]:not([data-keep-zone])")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}

function showProblem(message) {
  const problem = document.getElementById("problem");
  problem.textContent = message;
  problem.hidden = !message;
  if (message) problem.scrollIntoView({ block: "nearest" });
}

localiseTimes();
document.addEventListener("htmx:afterSwap", () => {
  localiseTimes();
  showProblem("");
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
});
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // An expired session answers with the sign-in page, which must not land inside this one.
  if (new URL(detail.xhr.responseURL).pathname === document.body.dataset.signIn) {
    detail.shouldSwap = false;
    showProblem("You are signed out. Sign in again in another tab, then try again here.");
  }
});
document.addEventListener("htmx:sendError", () => showProblem("The server cannot be reached. Check your connection."));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isJson = xhr.getResponseHeader("Content-Type")?.includes("json");
  showProblem(isJson ? JSON.parse(xhr.responseText).detail : "The server could not do that. Try again.");
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(document.querySelector(button.dataset.copy).textContent.trim());
  button.textContent = "Copied";
});

// Focusable, so that a keyboard can scroll a table that is wider than the screen.
for (const region of document.querySelectorAll(".table-responsive")) {
  if (region.scrollWidth > region.clientWidth) region.tabIndex = 0;
}
