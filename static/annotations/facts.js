// A draft as a flat map of small facts. An edit sets or clears a few of them, so it can be replayed any number
// of times, undone, and laid over a draft that another tab has changed meanwhile.

const path = (...parts) => JSON.stringify(parts);

export function flatten({ findings, references, notes }) {
  const facts = new Map();
  for (const [key, text] of Object.entries(references)) facts.set(path("reference", key), text);
  for (const { term, present, references: cited = [], ...attributes } of findings) {
    facts.set(path("finding", term), present);
    for (const key of cited) facts.set(path("cites", key, term), true);
    for (const [name, value] of Object.entries(attributes)) if (value) facts.set(path("attribute", name, term), value);
  }
  for (const note of notes) facts.set(path("note", note), true);
  return facts;
}

/** Facts about a finding or reference that is gone are left out. */
export function unflatten(facts) {
  const rows = [...facts].map(([at, value]) => [...JSON.parse(at), value]);
  const ofKind = (kind) => rows.filter(([first]) => first === kind).map((row) => row.slice(1));
  const references = Object.fromEntries(ofKind("reference"));
  const findings = new Map(ofKind("finding").map(([term, present]) => [term, { term, present, references: [] }]));
  for (const [name, term, value] of ofKind("attribute")) if (findings.has(term)) findings.get(term)[name] = value;
  for (const [key, term] of ofKind("cites")) if (Object.hasOwn(references, key)) findings.get(term)?.references.push(key);
  return { findings: [...findings.values()], references, notes: ofKind("note").map(([note]) => note) };
}

/** `changes` lead from one content to the other. `needs` bring back what they build on, if another tab removed it. */
export function editBetween(before, after) {
  const [was, now] = [flatten(before), flatten(after)];
  const changes = [...now].filter(([at, value]) => was.get(at) !== value);
  const needs = changes.flatMap(([at]) => {
    const [kind, key, term] = JSON.parse(at);
    return [term && path("finding", term), kind === "cites" && path("reference", key)].filter(Boolean);
  });
  return {
    changes: [...changes, ...[...was.keys()].filter((at) => !now.has(at)).map((at) => [at, null])],
    needs: [...new Set(needs)].map((at) => [at, now.get(at)]),
  };
}

export function joinEdits(first, second) {
  return { changes: [...new Map([...first.changes, ...second.changes])], needs: [...new Map([...first.needs, ...second.needs])] };
}

export function applyEdits(content, edits) {
  const facts = flatten(content);
  for (const { changes, needs } of edits) {
    for (const [at, value] of needs) if (!facts.has(at)) facts.set(at, value);
    for (const [at, value] of changes) {
      if (value === null) facts.delete(at);
      else facts.set(at, value);
    }
  }
  return unflatten(facts);
}

/** The edit with pasted references under the keys that the server gave them. One that `known` had is left alone. */
export function rekey(edit, renamed, known) {
  const translate = (facts) => facts.flatMap(([at, value]) => {
    const [kind, pasted, ...rest] = JSON.parse(at);
    if (!["reference", "cites"].includes(kind) || !Object.hasOwn(renamed, pasted)) return [[at, value]];
    const keys = renamed[pasted].filter((key) => kind === "cites" || !Object.hasOwn(known, key));
    const isListed = kind === "reference" && value !== null && renamed[pasted].length > 1;
    return keys.map((key) => [path(kind, key, ...rest), isListed ? key : value]);
  });
  return { ...edit, changes: translate(edit.changes), needs: translate(edit.needs) };
}
