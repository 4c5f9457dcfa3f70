// Edits that the server has not confirmed. Each has a storage key of its own, so two tabs never overwrite each
// other's. The prefix is private to one author's draft, so the next person at this computer finds nothing.

export class Outbox {
  #unstored = new Map(); // Only when the browser refuses to store.
  #lastTime = 0;

  constructor(name) {
    this.prefix = `phenotate-edit:${name}:`;
  }

  /** Whether every edit would survive closing the page. */
  get isDurable() {
    return !this.#unstored.size;
  }

  /** Oldest first. */
  all() {
    const edits = new Map();
    try {
      for (const key of Object.keys(localStorage).filter((name) => name.startsWith(this.prefix))) {
        const edit = JSON.parse(localStorage.getItem(key));
        if (edit) edits.set(edit.id, edit);
      }
    } catch {
      // Storage is switched off.
    }
    return [...new Map([...edits, ...this.#unstored]).values()].sort((a, b) => a.time - b.time);
  }

  add(edit) {
    // Never earlier than a waiting edit, even if the clock was set back.
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1, (this.all().at(-1)?.time ?? 0) + 1);
    this.put({ ...edit, time: this.#lastTime, id: `${this.#lastTime}-${Math.random().toString(36).slice(2)}` });
  }

  put(edit) {
    try {
      localStorage.setItem(this.prefix + edit.id, JSON.stringify(edit));
      this.#unstored.delete(edit.id);
    } catch {
      this.#unstored.set(edit.id, edit);
    }
  }

  remove({ id }) {
    this.#unstored.delete(id);
    try {
      localStorage.removeItem(this.prefix + id);
    } catch {
      // Storage is switched off.
    }
  }
}
