// The questions that the form asks, with answers from the data.

import { askText, pick } from "./picker.js";
import { state, theory } from "./state.js";

export const YES = { text: "yes" };
export const NO = { text: "no" };
const SPECIAL = { others: "anything else", other: "anything else", missing: "no value" };

export const labelOf = (value) => SPECIAL[value.text] ?? (value.label || value.text);
export const variables = () => state.reading.form?.variables ?? [];
export const variableNamed = (name) => variables().find((each) => each.name === name) ?? { name, values: [] };

export const items = (count) => `${count.toLocaleString("en")} item${count === 1 ? "" : "s"}`;
export const asTyped = (text, value) => ({ label: `Use ${text}`, detail: "as typed", value });
export const isTerm = (text) => /^[<"\d+-]|^[\w.-]*:\S/.test(text);

/** Resolves to a property, or to the value of one of the `first` options or the actions. */
export function chooseProperty(title, { first = [], actions, hidden = [] } = {}) {
  const read = ({ choices }) =>
    choices
      .filter((property) => !hidden.includes(property.text))
      .map((property) => ({
        label: property.label,
        detail: property.examples.join(", "),
        count: items(property.items),
        value: property,
      }));
  const unused = (stem) => (variables().some(({ name }) => name === stem) ? unused(`${stem}_`) : stem);
  const path = (text) => ({ text, label: text, name: unused(`p_${text.match(/\w*(?=\W*$)/)[0]}`), kind: "unknown" });
  const typed = (text) => (isTerm(text) ? [asTyped(text, path(text))] : []);
  return pick({ title, first, actions, typed, search: { name: "properties", body: theory(), read } });
}

/** A variable of the theory, or a property that is to become one, which has `text`. */
export function chooseVariable(title, fits = () => true, actions = []) {
  const first = variables()
    .filter(fits)
    .map((variable) => ({ label: variable.name, detail: variable.definition, count: "in use", value: variable }));
  return chooseProperty(title, { first, actions, hidden: variables().map(({ definition }) => definition) });
}

/** The changes that make a variable of what was chosen. */
export const defining = ({ name, text }, has) => (text ? [{ do: "define", name, path: text, has }] : []);

/** Resolves to a value, which has `text`, or to the value of one of the other options or the actions. */
export function chooseValue(title, subject, { taken = [], special = [], first = [], last = [], actions } = {}) {
  const free = (value) => !taken.some(({ text }) => text === value.text);
  const option = (value) => ({ id: value.text, label: labelOf(value), value });
  const named = [...(subject.values ?? []).filter(({ text }) => !SPECIAL[text]), ...special.map((text) => ({ text }))];
  if (subject.kind === "yes/no") return pick({ title, actions, first: subject.values.filter(free).map(option) });
  const read = ({ choices }) =>
    choices.filter(free).map(({ text, label, items: count }) => ({
      ...option({ text, label }),
      detail: text === label ? "" : text,
      count: items(count),
    }));
  const typed = (text) => [isTerm(text) ? text : JSON.stringify(text)].map((each) => asTyped(each, { text: each }));
  const body = { ...theory(), ...(subject.text ? { path: subject.text } : { variable: subject.name }) };
  // Named ranges and sets are the theory's own words, and so come before the data's.
  const own = named.filter(free).filter(({ text }) => !isTerm(text) && !SPECIAL[text]);
  return pick({
    title,
    first: [...first, ...own.map(option)],
    last: [...named.filter((value) => free(value) && !own.includes(value)).map(option), ...last],
    actions,
    typed,
    search: { name: "values", body, read },
  });
}

export const extremes = (dated) =>
  dated ? { highest: "the latest", lowest: "the earliest" } : { highest: "the highest", lowest: "the lowest" };

export function orderOptions(dated) {
  const labels = { ...extremes(dated), around: "around…", between: "between…" };
  return Object.entries(labels).map(([order, label]) => ({ label, value: { order } }));
}

/** Asks for the bounds that the kind of order has. */
export async function completeOrder(kind, before) {
  const hint = "A number, a year, or a date like 1995-06-30";
  if (kind === "highest" || kind === "lowest") return { kind };
  const low = await askText(kind === "around" ? "Around what?" : "From what?", hint, before?.low);
  const high = low && (kind === "around" ? low : await askText("Up to what?", hint, before?.high));
  return high && { kind, low, high };
}
