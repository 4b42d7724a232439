// One dialog for every choice: type to search, arrows to move, Enter to choose, Escape to leave.

import { Newest } from "./api.js";
import { byId, fill, html } from "./dom.js";

const [dialog, input, list] = ["picker", "find", "options"].map(byId);
let searcher;
let asked = null;
let options = [];
let active = 0;
let searching = false;
let entered = false; // Enter came before the answer, and is meant for it

function finish(value) {
  const { resolve } = asked;
  asked = null;
  searcher.drop();
  dialog.close();
  resolve(value);
}

function activate(place) {
  active = place;
  [...list.children].forEach((item, n) => item.setAttribute("aria-selected", n === active));
  input.setAttribute("aria-activedescendant", options.length ? `option-${active}` : "");
  list.children[active]?.scrollIntoView({ block: "nearest" });
}

function show(found, note, waiting = false) {
  const text = input.value.trim();
  const matching = (some) => some.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  const known = new Set(found.map((option) => option.id).filter(Boolean));
  const last = matching(asked.last ?? []).filter((option) => !known.has(option.id));
  const typed = text && asked.typed ? asked.typed(text) : [];
  [options, searching] = [[...matching(asked.first ?? []), ...found, ...last, ...typed], waiting];
  const item = ({ label, detail, count, value }, n) =>
    html(
      "li",
      { role: "option", id: `option-${n}`, onclick: () => finish(value) },
      html("span", {}, html("b", {}, label), detail && html("small", {}, detail)),
      count && html("span", { class: "count" }, count),
    );
  fill(list, options.map(item));
  list.setAttribute("aria-busy", waiting);
  byId("picker-note").textContent = note || (options.length || !text ? "" : "Nothing is called that.");
  activate(0);
  if (entered && !waiting && options.length) finish(options[0].value);
  entered &&= waiting;
}

function search() {
  if (!asked) return;
  if (!asked.search) return show([], asked.note);
  const { name, body, read, empty } = asked.search;
  searching = true;
  list.setAttribute("aria-busy", true);
  const done = (answer) => {
    const sampled =
      answer.examined < answer.total && `Counted among the first ${answer.examined.toLocaleString("en")}.`;
    const none = !answer.choices.length && !input.value.trim() && empty;
    const notes = [none, asked.note, sampled, answer.more && "There are more: type to search."];
    show(read(answer), notes.filter(Boolean).join(" "));
  };
  const failed = (error) => {
    entered = false;
    show([], error.message);
  };
  searcher.ask(name, { ...body, find: input.value }, done, failed);
}

/**
 * Resolves to the `value` of the option or the action that is chosen, or to undefined.
 * The options are `first`, those that `search` finds, `last`, and those that `typed` makes of the text.
 */
export function pick(question) {
  return new Promise((resolve) => {
    [asked, entered] = [{ ...question, resolve }, false];
    searcher = new Newest(Infinity); // The server keeps a survey once it is done, so none is cut off.
    byId("picker-title").textContent = question.title;
    Object.assign(input, { value: question.text ?? "", placeholder: question.placeholder ?? "Type to search" });
    const button = ({ label, value }) => html("button", { onclick: () => finish(value) }, label);
    fill(byId("actions"), (question.actions ?? []).filter(Boolean).map(button));
    dialog.showModal();
    input.select();
    if (question.search) show([], "Looking at the data…", true);
    search();
  });
}

export const askText = (title, placeholder, text) =>
  pick({ title, placeholder, text, typed: (typed) => [{ label: `Use ${typed}`, value: typed }] });

input.addEventListener("input", search);
input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!asked || event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (step) activate(options.length && (active + step + options.length) % options.length);
  else if (searching && input.value) entered = true;
  else if (options.length) finish(options[active].value);
});
// The event comes late, by when the next question may be open.
dialog.addEventListener("close", () => asked && !dialog.open && finish());
