// The text is the theory. The form, the drawing and the results are what the server reads in it.

import { call, Newest } from "./api.js";
import { toast } from "./dom.js";
import { keep, recall } from "./storage.js";

const UNDO_STEPS = 50;
const TYPING_PAUSE = 1500; // ms, after which typing is a new step to undo

export const state = { text: "", closed: false, best: false, history: [], reading: null };
export const theory = () => ({ text: state.text, closed: state.closed });

const listeners = { changed: [], read: [] };
export const on = (event, listener) => listeners[event].push(listener);

const reader = new Newest();
let source;
let typedAt = -Infinity;
let fresh = false; // whether the reading is of the text
let changing = Promise.resolve();
let warned = false;

function read(reading) {
  [state.reading, fresh] = [reading, true];
  for (const listener of listeners.read) listener(reading);
}

function save() {
  const { text, closed, best, history } = state;
  if (keep(source, { text, closed, best, history }) || warned) return;
  warned = true;
  toast("this browser keeps nothing, so download the theory before you reload");
}

function settle(reading) {
  fresh = false;
  if (reading) reader.drop();
  else reader.ask("edit", theory(), read, (error) => read({ form: null, problem: error.problem, notes: [] }));
  for (const listener of listeners.changed) listener();
  if (reading) read(reading);
  save();
}

export function begin(start) {
  source = start.title;
  const { text, closed, best, history } = recall(source) ?? { text: start.text, history: [] };
  Object.assign(state, { text, closed: closed === true, best: best === true, history });
  settle();
}

export function update(changes, { typed = false, reading } = {}) {
  const text = (changes.text ?? state.text).replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  if (text !== state.text && !(typed && performance.now() - typedAt < TYPING_PAUSE)) {
    state.history = [...state.history, state.text].slice(-UNDO_STEPS);
  }
  typedAt = typed ? performance.now() : -Infinity;
  Object.assign(state, changes, { text });
  settle(reading);
}

export function undo() {
  if (!state.history.length) return;
  [state.text, typedAt] = [state.history.pop(), -Infinity];
  settle();
}

/** Have the server make changes to the text, one lot after another. */
export function change(...changes) {
  const [meant, current] = [state.text, fresh];
  const numbered = changes.some((each) => each.index != null);
  changing = changing
    .then(async () => {
      const before = theory();
      // A number counts the entries of the form that was on the screen.
      if (numbered && !(current && before.text === meant)) throw new Error("the theory changed meanwhile; try again");
      const reading = await call("edit", { ...before, changes });
      if (state.text !== before.text) throw new Error("the text changed meanwhile; try again");
      update({ text: reading.text }, state.closed === before.closed ? { reading } : {});
    })
    .catch((error) => toast(error.message));
  return changing;
}
