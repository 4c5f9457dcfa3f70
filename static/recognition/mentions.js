// <text-mentions> (templates/recognition/mentions.html) finds terms in pasted text and offers each for review.
// It keeps nothing: the page listens for two bubbling events, whose detail is
// {id, label, absent, uncertain, experiencer, quote}, where `quote` is the sentence.
//   "mention-accept"  a term was accepted. Call preventDefault() to leave it undecided.
//   "mention-retract" an accepted term was taken back.
import { api } from "../site/api.js";
import { h } from "../site/dom.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const isPlain = (finding) => !finding.uncertain && finding.experiencer === "patient";
const toneOf = (finding) => (!isPlain(finding) ? "warn" : finding.absent ? "bad" : "accent");

/** One finding for each term and standing, however often the text repeats it. */
function findingsOf(mentions, characters) {
  const findings = new Map();
  for (const mention of mentions) {
    const { id, label, negated: absent, uncertain, experiencer } = mention;
    const key = [id, absent, uncertain, experiencer].join();
    if (!findings.has(key)) {
      const quote = characters.slice(mention.sentence_start, mention.sentence_end).join("").replace(/\s+/g, " ");
      findings.set(key, { id, label, absent, uncertain, experiencer, quote, words: mention.text, spans: [], marks: [] });
    }
    findings.get(key).spans.push(mention);
  }
  return [...findings.values()];
}

class TextMentions extends HTMLElement {
  connectedCallback() {
    if (this.input) return;
    this.input = this.querySelector("textarea");
    for (const part of ["entry", "find", "status", "review"]) this[part] = this.querySelector(`[data-${part}]`);
    this.find.addEventListener("click", () => this.read());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.read();
    });
  }

  async read() {
    const text = this.input.value;
    if (!text.trim()) return this.say("Paste some text first.");
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    this.say("Reading…");
    try {
      this.show(text, await api(this.dataset.url, { body: { text, release: this.dataset.release }, signal }));
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) this.say("Sign in again in another tab, then try once more. Your text is still here.");
      else if (error.status) this.say(error.body?.text?.[0] ?? error.message);
      else this.say("The server cannot be reached. Your text is still here.");
    }
  }

  say(message) {
    this.status.textContent = message;
  }

  show(text, { mentions, diseases }) {
    // The server counts code points, where a string's indices count UTF-16 units.
    const characters = Array.from(text);
    this.findings = findingsOf(mentions, characters);
    if (!this.findings.length) return this.say("No terms were found in this text. Search for them by name instead.");
    const named = [...new Set(diseases.map((disease) => disease.label))];
    this.all = h("button", { type: "button", class: "btn btn-sm btn-secondary", onclick: () => this.acceptAll() });
    this.passage = h("div", { class: "passage", tabindex: 0, role: "group", "aria-label": "Your text, with terms marked" });
    this.highlight(characters);
    const list = h("ul", { class: "suggestions" });
    for (const finding of this.findings) list.append((finding.row = h("li", { onpointerenter: () => this.point(finding) })));
    this.review.replaceChildren(
      this.passage,
      h("div", { class: "actions" }, this.all,
        h("button", { type: "button", class: "btn btn-sm btn-secondary", onclick: () => this.edit() }, "Change the text")),
      list,
      named.length ? h("p", { class: "muted" }, `Diseases named: ${named.join("; ")}.`) : "",
    );
    for (const finding of this.findings) this.draw(finding);
    this.tally();
    [this.entry.hidden, this.review.hidden] = [true, false];
    this.say(`${count(this.findings.length, "term")} found. Check each against the text.`);
    this.passage.focus();
  }

  edit() {
    [this.entry.hidden, this.review.hidden] = [false, true];
    this.review.replaceChildren();
    this.say("");
    this.input.focus();
  }

  /** Mentions may overlap, as in "long fingers and toes", so the text is cut at every edge. */
  highlight(characters) {
    const edges = this.findings
      .flatMap((finding) => finding.spans.flatMap(({ start, end }) => [[start, finding, 1], [end, finding, -1]]))
      .sort(([one], [other]) => one - other);
    const open = [];
    let at = 0;
    for (const [edge, finding, step] of edges) {
      const words = characters.slice(at, edge).join("");
      if (words) this.passage.append(open.length ? this.mark(words, [...open]) : words);
      if (step > 0) open.push(finding);
      else open.splice(open.indexOf(finding), 1);
      at = edge;
    }
    this.passage.append(characters.slice(at).join(""));
  }

  mark(words, findings) {
    const title = findings.map((finding) => finding.label).join("; ");
    const mark = h("mark", { title, onclick: () => findings.at(-1).row.querySelector("button").focus() }, words);
    mark.findings = findings;
    for (const finding of findings) finding.marks.push(mark);
    return mark;
  }

  point(finding) {
    for (const mark of this.passage.querySelectorAll(".current")) mark.classList.remove("current");
    for (const mark of finding.marks) mark.classList.add("current");
    this.passage.scrollTop = finding.marks[0].offsetTop - this.passage.clientHeight / 2;
  }

  draw(finding) {
    const button = (name, decision) =>
      h("button", {
        type: "button", class: "btn btn-sm btn-secondary", "aria-label": `${name} ${finding.label}`,
        onclick: () => this.decideAndMoveOn(finding, decision), onfocus: () => this.point(finding),
      }, name);
    const tag = (shown, tone, words) => shown && h("span", { class: `tag ${tone}` }, words);
    const reworded = finding.words.toLowerCase() !== finding.label.toLowerCase();
    finding.row.className = finding.decision ?? "";
    finding.row.replaceChildren(
      h("div", {}, h("strong", {}, finding.label), h("span", { class: "code" }, finding.id),
        tag(finding.absent, "bad", "absent"), tag(finding.uncertain, "warn", "uncertain"),
        tag(finding.experiencer === "family", "warn", "in a relative"), reworded && h("q", {}, finding.words)),
      h("div", { class: "actions" }, finding.decision
        ? [tag(true, finding.decision === "accepted" ? "good" : "", finding.decision), button("Undo")]
        : [button("Accept", "accepted"), button("Reject", "rejected")]),
    );
    for (const mark of finding.marks) {
      const standing = mark.findings.findLast((one) => one.decision !== "rejected");
      mark.className = standing ? toneOf(standing) : "rejected";
    }
  }

  get clearCut() {
    return this.findings.filter((finding) => !finding.decision && isPlain(finding));
  }

  tally() {
    const left = this.clearCut.length;
    const others = this.findings.some((finding) => !finding.decision && !isPlain(finding));
    this.all.textContent = others ? `Accept the ${left} clear-cut` : `Accept all ${left}`;
    this.all.hidden = left < 2;
  }

  decide(finding, decision) {
    const name = decision === "accepted" ? "mention-accept" : finding.decision === "accepted" && "mention-retract";
    const { id, label, absent, uncertain, experiencer, quote } = finding;
    const detail = { id, label, absent, uncertain, experiencer, quote };
    if (name && !this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, cancelable: true }))) return false;
    finding.decision = decision;
    this.draw(finding);
    return true;
  }

  decideAndMoveOn(finding, decision) {
    if (!this.decide(finding, decision)) return;
    this.tally();
    this.say(`${finding.label} ${decision ?? "is undecided again"}.`);
    const next = decision && this.findings.slice(this.findings.indexOf(finding)).find((one) => !one.decision);
    (next || finding).row.querySelector("button").focus();
  }

  acceptAll() {
    const accepted = this.clearCut.filter((finding) => this.decide(finding, "accepted"));
    this.tally();
    this.say(`${count(accepted.length, "term")} accepted.`);
    this.passage.focus();
  }
}

customElements.define("text-mentions", TextMentions);
