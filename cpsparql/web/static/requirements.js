// What to rank.

import { asTyped, chooseProperty, chooseValue, isTerm, items } from "./choosing.js";
import { removable, word } from "./controls.js";
import { byId, fill } from "./dom.js";
import "./pattern.js";
import { askText, pick } from "./picker.js";
import { change, on, setDraft, state, theory } from "./state.js";

const COMPARISONS = {
  number: { above: "more than", below: "less than" },
  date: { after: "after the year", before: "before the year" },
};
COMPARISONS.unknown = { ...COMPARISONS.number, ...COMPARISONS.date };

async function chooseKind() {
  const read = ({ choices }) =>
    choices.map((kind) => ({ label: kind.label, detail: kind.text, count: items(kind.items), value: kind }));
  const { where, groups } = state.reading.form;
  const kept = groups.length > 0; // The groups need what binds them.
  const effect = kept ? `is added to the requirements, as they bind ?${groups[0]}` : "replaces the requirements";
  const empty = "The data gives no item a kind (rdf:type or wdt:P31). Narrow the items with “Only those with…”.";
  const kind = await pick({
    title: "What do you want to rank?",
    note: where && `This ${effect}.`,
    last: kept ? [] : [{ label: "Anything", detail: "that has a property you care about", value: {} }],
    typed: (text) => (isTerm(text) ? [asTyped(text, { path: "a", text })] : []),
    search: { name: "kinds", body: theory(), read, empty },
  });
  const only = kind?.text ? [{ do: "require", path: kind.path, test: "is", value: kind.text }] : [];
  if (!kind) return;
  setDraft(null);
  await change(...(kept ? [] : [{ do: "where", pattern: "" }]), ...only);
}

async function addRequirement() {
  const property = await chooseProperty("Only those with…");
  if (!property) return;
  const tests = COMPARISONS[property.kind] ?? {};
  const first = Object.entries(tests).map(([test, label]) => ({ label: `${label}…`, value: { test } }));
  const actions = [{ label: "Any value", value: { test: "has" } }];
  const answer = await chooseValue(`Only those whose ${property.label} is…`, property, { first, actions });
  if (!answer) return;
  const { test = "is" } = answer;
  const value = tests[test] ? await askText(`${property.label}: ${tests[test]}…`, "A number") : answer.text;
  if (value || test === "has") await change({ do: "require", path: property.text, test, value });
}

const per = (groups) => change({ do: "per", groups });

async function addGroup() {
  const { groups, groupable } = state.reading.form;
  const first = groupable.map((name) => ({ label: `?${name}`, value: name }));
  const name = await pick({ title: "A ranking for each…", first });
  if (name) await per([...groups, name]);
}

byId("kind").addEventListener("click", chooseKind);
byId("require").addEventListener("click", addRequirement);
byId("group").addEventListener("click", addGroup);

on("read", ({ form }) => {
  if (!form) return;
  const drop = (name) => () => per(form.groups.filter((each) => each !== name));
  const group = (name) => removable(`per ${name}`, `?${name}`, drop(name), `Remove per ?${name}`);
  fill(byId("groups"), word("One ranking per"), form.groups.map(group));
  byId("groups").hidden = !form.groups.length;
  byId("group").hidden = !form.groupable.length;
});
