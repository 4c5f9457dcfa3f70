// The draft as its author sees it: the server's last word, with the edits that are still on their way laid over it.
// Sends "change" whenever there is something new to show, and "renamed" when pasted references get their keys.
import { api } from "../site/api.js";
import { applyEdits, rekey } from "./facts.js";
import { Outbox } from "./outbox.js";

const TIMEOUT_MS = 15_000;
const TYPING_PAUSE_MS = 500;
const LONGEST_WAIT_MS = 20_000;
const PROBLEMS = { 401: "signed-out", 403: "signed-out", 404: "gone" };

export class Draft extends EventTarget {
  problem = ""; // "offline", "signed-out" or "gone".
  terms = {};
  #turn = Promise.resolve();
  #timer;
  #idleRounds = 0;

  constructor({ url, storage, draft }) {
    super();
    this.url = url;
    this.outbox = new Outbox(storage);
    this.otherTabs = new BroadcastChannel(storage);
    this.otherTabs.onmessage = ({ data }) => {
      this.#accept(data);
      this.#changed();
    };
    this.#accept(draft);
    this.#changed();
  }

  get pending() {
    return this.outbox.all().filter((edit) => !edit.refusal);
  }

  get refused() {
    return this.outbox.all().filter((edit) => edit.refusal);
  }

  get isShutOut() {
    return Object.values(PROBLEMS).includes(this.problem);
  }

  finding(term) {
    return this.content.findings.find((finding) => finding.term === term);
  }

  /** Keep the draft in step from now on, starting with any edits that an earlier visit left behind. */
  watch() {
    addEventListener("online", () => this.sync());
    addEventListener("pageshow", ({ persisted }) => persisted && this.sync());
    document.addEventListener("visibilitychange", () => (!document.hidden || this.pending.length) && this.sync());
    addEventListener("storage", ({ key }) => {
      if (!key?.startsWith(this.outbox.prefix)) return;
      this.#changed();
      this.#schedule(); // The other tab may close before it has sent this.
    });
    if (this.pending.length) this.sync();
    else this.#schedule();
  }

  add(edit, { isTyping = false } = {}) {
    this.outbox.add(edit);
    this.#idleRounds = 0;
    this.#changed();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sync({ read: Boolean(this.problem) }), isTyping ? TYPING_PAUSE_MS : 0);
  }

  dismiss(edit) {
    this.outbox.remove(edit);
    this.#changed();
  }

  /** Resolves to whether the server now has every edit. Calls take turns. */
  sync({ read = true } = {}) {
    this.#turn = this.#turn.then(async () => {
      try {
        if (read) await this.#read();
        await this.#send();
        this.problem = "";
      } catch (error) {
        // Losing the network does not sign anyone back in.
        this.problem = PROBLEMS[error.status] ?? (this.problem || "offline");
      }
      this.#changed();
      this.#schedule();
      return !this.problem;
    });
    return this.#turn;
  }

  #request(options) {
    return api(this.url, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
  }

  async #read() {
    this.#accept(await this.#request());
  }

  async #send() {
    let atOnce = Infinity;
    for (let edits; (edits = this.pending.slice(0, atOnce)).length; ) {
      const { version, late_at, content, late_content: late } = this.saved;
      try {
        const answer = await this.#request({ method: "PUT", body: { version, late_at, content: applyEdits(late ?? content, edits) } });
        this.#settle(edits, answer, (late ?? content).references);
      } catch (error) {
        if (error.status === 409) {
          await this.#read();
          if (error.body.code === "DraftClosed") this.#settle(edits, this.saved); // The server keeps them aside.
        } else if (error.status !== 400) {
          throw error;
        } else if (edits.length > 1) {
          atOnce = 1; // Find the one that was refused, so that it holds up no other.
        } else {
          this.outbox.put({ ...edits[0], refusal: error.body?.detail ?? "It is too long, or not valid." });
        }
      }
    }
  }

  #settle(edits, answer, known) {
    this.#accept(answer);
    this.otherTabs.postMessage(answer);
    edits.forEach((edit) => this.outbox.remove(edit));
    if (Object.keys(answer.renamed ?? {}).length) {
      const translate = (edit) => rekey(edit, answer.renamed, known);
      this.pending.forEach((edit) => this.outbox.put(translate(edit)));
      this.dispatchEvent(new CustomEvent("renamed", { detail: { renamed: answer.renamed, known, translate } }));
    }
    this.#changed();
  }

  #accept(answer) {
    if (answer.version < this.saved?.version) return;
    this.saved = { ...answer, renamed: undefined };
    this.citations = new Map(answer.citations.map((citation) => [citation.key, citation]));
    this.clockOffset = new Date(answer.server_time) - Date.now();
    Object.assign(this.terms, answer.terms);
  }

  #changed() {
    const { content, late_content: late } = this.saved;
    const pending = this.pending;
    Object.assign(this.terms, ...pending.map((edit) => edit.terms));
    this.latest = applyEdits(late ?? content, pending);
    this.content = this.saved.is_closed ? content : this.latest;
    this.dispatchEvent(new Event("change"));
  }

  /** Ask again, less and less often, while there is something to wait for; and at the deadline. */
  #schedule() {
    clearTimeout(this.#timer);
    const { editable_until: deadline, is_closed: isClosed, citations } = this.saved;
    const isWaiting = this.problem || isClosed || this.pending.length || citations.some(({ state }) => state === "waiting");
    const waits = [];
    // Spread out, or a whole class would ask in the same instant.
    if (isWaiting) waits.push(Math.min(1000 * 1.5 ** this.#idleRounds++, LONGEST_WAIT_MS) * (1 + Math.random() / 2));
    else this.#idleRounds = 0;
    const left = new Date(deadline) - Date.now() - this.clockOffset;
    if (deadline && !isClosed && (left > 0 || !isWaiting)) waits.push(Math.max(left, 0) + 500 + 1000 * Math.random());
    if (waits.length) this.#timer = setTimeout(() => this.sync(), Math.min(...waits, 2 ** 31 - 1));
  }
}
