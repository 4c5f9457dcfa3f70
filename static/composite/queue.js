// Y, N and S answer the question. They act only while focus is in the queue, so that typing elsewhere is safe.
const focusQuestion = () => document.getElementById("question")?.focus({ preventScroll: true });

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !event.target.closest("#queue")) return;
  const buttons = [...document.querySelectorAll("#queue [aria-keyshortcuts]")];
  buttons.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toLowerCase())?.click();
});
document.addEventListener("htmx:afterSettle", focusQuestion);
focusQuestion();
