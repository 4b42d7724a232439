// What to rank.

import { asTyped, chooseProperty, chooseValue, isTerm, items } from "./choosing.js";
import { byId } from "./dom.js";
import { askText, pick } from "./picker.js";
import { change, on, state, theory } from "./state.js";

const where = byId("where");
const COMPARISONS = {
  number: { above: "more than", below: "less than" },
  date: { after: "after the year", before: "before the year" },
};
COMPARISONS.unknown = { ...COMPARISONS.number, ...COMPARISONS.date };

async function chooseKind() {
  const read = ({ choices }) =>
    choices.map((kind) => ({ label: kind.label, detail: kind.text, count: items(kind.items), value: kind }));
  const kind = await pick({
    title: "What do you want to rank?",
    note: state.reading.form?.where ? "This takes the place of the present requirements." : "",
    last: [{ label: "Anything", detail: "that has a property you care about", value: {} }],
    typed: (text) => (isTerm(text) ? [asTyped(text, { path: "a", text })] : []),
    search: { name: "kinds", body: theory(), read },
  });
  const only = kind?.text ? [{ do: "require", path: kind.path, test: "is", value: kind.text }] : [];
  if (kind) await change({ do: "where", pattern: "" }, ...only);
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

const fit = () => (where.rows = where.value.split("\n").length);

byId("kind").addEventListener("click", chooseKind);
byId("require").addEventListener("click", addRequirement);
where.addEventListener("input", fit);
where.addEventListener("change", () => change({ do: "where", pattern: where.value }));
where.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  change({ do: "where", pattern: where.value });
});

let shown = "";
on("read", ({ form }) => {
  if (!form || form.where === shown) return; // What is being typed stays.
  shown = form.where;
  where.value = shown.replace(/^ {2}/gm, "");
  fit();
});
