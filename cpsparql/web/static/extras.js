// The rest of a theory: priorities, tie breaks and variables.

import { chooseProperty, extremes, variables } from "./choosing.js";
import { chip, clause, cross, ghost, named, plain, sentence, word } from "./controls.js";
import { html, joined } from "./dom.js";
import { askText, pick } from "./picker.js";
import { change } from "./state.js";

const remove = (kind, index) => () => change({ do: "remove", kind, index });

function chooseName(title, taken, actions) {
  const first = variables().flatMap(({ name }) => (taken.includes(name) ? [] : [{ label: name, value: { name } }]));
  return pick({ title, first, actions });
}

export async function addPriority() {
  const first = await chooseName("What matters most?", []);
  const second = first && (await chooseName(`${first.name} matters more than…`, [first.name]));
  if (second) await change({ do: "put", entry: { tiers: [[first.name], [second.name]] } });
}

export function prioritySentence({ tiers }, index) {
  const key = `priority ${index}`;
  const put = (changed) => change({ do: "put", entry: { tiers: changed.filter((tier) => tier.length) }, index });
  const extend = async () => {
    const next = await chooseName("What matters next?", tiers.flat());
    if (next) await put([...tiers, [next.name]]);
  };
  const edit = (name, n) => async () => {
    const answer = await chooseName(`In place of ${name}`, tiers.flat(), [
      n > 0 && { label: "Move up", value: { up: true } },
      (tiers.length > 2 || tiers[n].length > 1) && { label: "Remove", value: {} },
    ]);
    if (answer?.up) await put(tiers.with(n, tiers[n - 1]).with(n - 1, tiers[n]));
    else if (answer)
      await put(
        tiers.with(
          n,
          tiers[n].flatMap((each) => (each === name ? (answer.name ?? []) : each)),
        ),
      );
  };
  const chips = tiers.map((tier, n) => tier.map((name) => plain(`${key} ${name}`, name, edit(name, n))));
  const more = tiers.flat().length < variables().length && ghost(`${key} then`, "+ then", extend);
  const parts = clause(
    word("What matters most is"),
    joined(chips, () => word("then")),
    more,
  );
  return sentence(false, parts, [], cross(`${key} remove`, remove("priority", index), "Remove this priority"));
}

export async function addTieBreak() {
  const property = await chooseProperty("Break ties by what?");
  if (property) await change({ do: "put", entry: { path: property.text, highest: true } });
}

export function tieSentence({ path, label, highest, dated }, index) {
  const turn = () => change({ do: "put", entry: { path, highest: !highest }, index });
  const direction = chip(`tie ${index}`, extremes(dated)[highest ? "highest" : "lowest"], turn);
  const parts = clause(word("Break ties by"), direction, named(label || path));
  return sentence(false, parts, [], cross(`tie ${index} remove`, remove("tie_break", index), "Remove this tie break"));
}

export function variableList() {
  const row = ({ name, definition, used }, index) => {
    const rename = async () => {
      const to = await askText(`A new name for ${name}`, "One word", name);
      if (to) await change({ do: "rename", name, to: to.replace(/\s+/g, "_") });
    };
    return html(
      "li",
      {},
      plain(`variable ${index}`, name, rename, `Rename ${name}`),
      html("code", {}, definition),
      !used && ghost(`variable ${index} remove`, "Unused: remove", remove("variable", index)),
    );
  };
  return variables().length > 0 && [html("h2", {}, "What the names mean"), html("ul", {}, variables().map(row))];
}
