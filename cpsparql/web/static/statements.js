// What can be done to a statement. Each action asks its questions, and then sends the whole statement anew.

import * as ask from "./choosing.js";
import { pick } from "./picker.js";
import { change } from "./state.js";

const { YES, NO } = ask;
const IN_CHAINS = ["others", "missing"];
const IN_CONDITIONS = ["other", "missing"];
const REMOVE = { label: "Remove", value: { action: "remove" } };

const presence = (yes, no) => [
  { label: yes, value: { has: true } },
  { label: no, value: { has: false } },
];

export async function addStatement() {
  const subject = await ask.chooseVariable("What do you care about?");
  if (!subject) return;
  const title = `Which ${subject.name} do you like best?`;
  const orders = ask.orderOptions(subject.kind === "date" || subject.dated);
  const answer = await (subject.kind === "ordered"
    ? pick({ title, first: orders })
    : ask.chooseValue(title, subject, {
        first: ["number", "date"].includes(subject.kind) ? orders : [],
        last: subject.kind === "unknown" ? orders : [],
        actions: subject.text ? presence("Any is better than none", "None is better than any") : [],
      }));
  if (!answer) return;
  const entry = { variable: subject.name };
  const yes = subject.kind === "yes/no" ? answer.text === "yes" : answer.has;
  if (answer.order) entry.order = await ask.completeOrder(answer.order);
  else entry.chain = yes === undefined ? [[answer]] : yes ? [[YES], [NO]] : [[NO], [YES]];
  if (entry.order || entry.chain) await change(...ask.defining(subject, yes !== undefined), { do: "put", entry });
}

export class Statement {
  constructor(entry, index) {
    Object.assign(this, { entry, index, variable: ask.variableNamed(entry.variable) });
  }

  /** `edit` changes a copy. */
  #put(edit, before = []) {
    const entry = structuredClone(this.entry);
    edit(entry);
    entry.chain = entry.chain.filter((tier) => tier.length);
    entry.given = entry.given.filter((test) => test.values.length);
    return change(...before, { do: "put", entry, index: this.index });
  }

  #value(title, actions) {
    return ask.chooseValue(title, this.variable, { taken: this.entry.chain.flat(), special: IN_CHAINS, actions });
  }

  remove = () => change({ do: "remove", kind: "statement", index: this.index });

  /** Reverses yes and no. A chain that compares nothing is completed, with the value that was pressed first. */
  turn({ text }) {
    const whole = text === NO.text ? [[NO], [YES]] : [[YES], [NO]];
    const sound = ({ chain }) =>
      chain.length === 2 && chain.flat().length === 2 && chain[0][0].text !== chain[1][0].text;
    return this.#put((entry) => (entry.chain = sound(entry) ? entry.chain.reverse() : whole));
  }

  extend = async () => {
    const value = await this.#value(`Which ${this.entry.variable} comes next?`);
    if (value) await this.#put((entry) => entry.chain.push([value]));
  };

  async editValue(tier, place) {
    const { chain } = this.entry;
    const label = ask.labelOf(chain[tier][place]);
    const answer = await this.#value(`In place of ${label}`, [
      tier > 0 && { label: "Move up", value: { step: -1 } },
      tier < chain.length - 1 && { label: "Move down", value: { step: 1 } },
      { label: "Add one beside it", value: { action: "beside" } },
      chain.flat().length > 1 && REMOVE,
    ]);
    const beside = answer?.action === "beside" && (await this.#value(`Neither better nor worse than ${label}`));
    if (!answer || beside === undefined) return;
    await this.#put((entry) => {
      if (beside) entry.chain[tier].push(beside);
      else if (answer.step) entry.chain.splice(tier + answer.step, 0, ...entry.chain.splice(tier, 1));
      else entry.chain[tier].splice(place, 1, ...(answer.text ? [answer] : []));
    });
  }

  editOrder = async () => {
    const first = ask.orderOptions(this.variable.dated);
    const answer = await pick({ title: `Which ${this.entry.variable} do you like best?`, first });
    const order = answer && (await ask.completeOrder(answer.order, this.entry.order));
    if (order) await this.#put((entry) => (entry.order = order));
  };

  addCondition = async () => {
    const { variable, given, otherwise } = this.entry;
    const fits = ({ name, kind }) => kind !== "ordered" && name !== variable;
    const fallback = !given.length && !otherwise && { label: "When no other condition holds", value: "otherwise" };
    const subject = await ask.chooseVariable("What does it depend on?", fits, [fallback]);
    if (subject === "otherwise") return this.#put((entry) => (entry.otherwise = true));
    const actions = subject?.text ? presence("It has any", "It has none") : [];
    const answer =
      subject && (await ask.chooseValue(`When ${subject.name} is…`, subject, { special: IN_CONDITIONS, actions }));
    if (!answer) return;
    const test = { variable: subject.name, values: [answer.text ? answer : answer.has ? YES : NO] };
    const edit = (entry) => Object.assign(entry, { otherwise: false, given: [...given, test] });
    await this.#put(edit, ask.defining(subject, !answer.text));
  };

  dropOtherwise = () => this.#put((entry) => (entry.otherwise = false));

  negate = (n) => this.#put(({ given }) => (given[n].negated = !given[n].negated));

  async editCondition(n, place) {
    const { variable, values } = this.entry.given[n];
    const choose = (title, actions) =>
      ask.chooseValue(title, ask.variableNamed(variable), { taken: values, special: IN_CONDITIONS, actions });
    const answer = await choose(`When ${variable} is…`, [{ label: "Or another", value: { action: "or" } }, REMOVE]);
    const another = answer?.action === "or" && (await choose(`Or when ${variable} is…`));
    if (!answer || another === undefined) return;
    await this.#put(({ given }) =>
      another ? given[n].values.push(another) : given[n].values.splice(place, 1, ...(answer.text ? [answer] : [])),
    );
  }

  addIrrespective = async () => {
    const { variable, given, irrespective } = this.entry;
    const taken = [variable, ...irrespective, ...given.map((test) => test.variable)];
    const first = ask.variables().flatMap(({ name }) => (taken.includes(name) ? [] : [{ label: name, value: [name] }]));
    const last = [{ label: "everything else", value: [] }];
    const names = await pick({ title: `${variable} matters more than…`, first, last });
    const fields = {
      irrespective: names?.length ? [...irrespective, ...names] : [],
      irrespective_of_all: !names?.length,
    };
    if (names) await this.#put((entry) => Object.assign(entry, fields));
  };

  dropIrrespective = (name) =>
    this.#put((entry) => {
      entry.irrespective = entry.irrespective.filter((each) => each !== name);
      entry.irrespective_of_all = false;
    });
}
