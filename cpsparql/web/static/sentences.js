// A statement as a sentence: given, prefer, over, irrespective of.

import { extremes, labelOf } from "./choosing.js";
import { chip, clause, cross, ghost, named, plain, removable, sentence, word } from "./controls.js";
import { joined } from "./dom.js";
import { Statement } from "./statements.js";

const or = () => word("or");

function conditions(statement, key) {
  const { given, otherwise } = statement.entry;
  if (otherwise) return clause(removable(`${key} otherwise`, "Otherwise", statement.dropOtherwise, "Remove otherwise"));
  return given.map(({ variable, values, negated }, n) => {
    const chips = values.map((v, place) =>
      plain(`${key} if ${n} ${place}`, labelOf(v), () => statement.editCondition(n, place)),
    );
    const is = ghost(`${key} is ${n}`, negated ? "is not" : "is", () => statement.negate(n));
    is.classList.add("verb");
    return clause(word(n ? "and" : "Given"), named(variable), is, joined(chips, or));
  });
}

function orderText({ kind, low, high }, dated) {
  return { around: `around ${low}`, between: `between ${low} and ${high}` }[kind] ?? extremes(dated)[kind];
}

function preference(statement, key) {
  const { variable, chain, order, given, otherwise } = statement.entry;
  const head = [word(given.length || otherwise ? "prefer" : "Prefer"), named(variable)];
  if (order) return clause(head, chip(`${key} order`, orderText(order, statement.variable.dated), statement.editOrder));
  const yesNo = statement.variable.kind === "yes/no";
  const value = (tier) => (v, place) =>
    chip(`${key} ${v.text}`, labelOf(v), () => (yesNo ? statement.turn(v) : statement.editValue(tier, place)));
  const tiers = chain.map((values, tier) => joined(values.map(value(tier)), or));
  return clause(
    head,
    joined(tiers, () => word("over")),
    !yesNo && ghost(`${key} over`, "+ over", statement.extend),
  );
}

function importance(statement, key) {
  const { irrespective, irrespective_of_all: all } = statement.entry;
  const drop = (name) => removable(`${key} of ${name}`, name, () => statement.dropIrrespective(name), `Remove ${name}`);
  const names = all ? ["everything else"] : irrespective;
  return names.length > 0 && clause(word("irrespective of"), names.map(drop));
}

export function statementSentence(entry, index, faulty) {
  const [statement, key] = [new Statement(entry, index), `statement ${index}`];
  return sentence(
    faulty,
    [conditions(statement, key), preference(statement, key), importance(statement, key)],
    [
      ghost(`${key} given`, "+ given", statement.addCondition),
      !entry.irrespective_of_all && ghost(`${key} of`, "+ irrespective of", statement.addIrrespective),
    ],
    cross(`${key} remove`, statement.remove, `Remove preference ${index + 1}`),
  );
}
