// The text is the theory. The form, the drawing and the results are what the server reads in it.

import { call, Newest } from "./api.js";
import { toast } from "./dom.js";
import { keep, recall } from "./storage.js";

const UNDO_STEPS = 50;
const TYPING_PAUSE = 1500; // ms, after which typing is a new step to undo

// The draft is a pattern in "What to rank" that is not in the text, with the error that keeps it out.
export const state = { text: "", closed: false, best: false, history: [], draft: null, reading: null };
const step = () => ({ text: state.text, closed: state.closed, best: state.best });
export const theory = () => ({ text: state.text, closed: state.closed });

const listeners = { changed: [], read: [], drafted: [] };
export const on = (event, listener) => listeners[event].push(listener);
const tell = (event, news) => listeners[event].forEach((listener) => listener(news));

const reader = new Newest();
let source;
let start; // the last theory that a server of this source was started with
let typedAt = -Infinity;
let fresh = false; // whether the reading is of the text
let changing = Promise.resolve();
let warned = false;

function read(reading) {
  [state.reading, fresh] = [reading, true];
  tell("read", reading);
}

function save(edited) {
  if (keep(source, { ...step(), history: state.history, draft: state.draft, start }, edited) || warned) return;
  warned = true;
  toast("this browser keeps nothing, so download the theory before you reload");
}

function settle({ reading, edited = true } = {}) {
  fresh = false;
  if (reading) reader.drop();
  else reader.ask("edit", theory(), read, (error) => read({ form: null, problem: error.problem, notes: [] }));
  tell("changed");
  if (reading) read(reading);
  save(edited);
}

function remember() {
  state.history = [...state.history, step()].slice(-UNDO_STEPS);
}

export function begin({ title, text }) {
  const saved = recall(title) ?? { text, start: text, history: [], draft: null };
  [source, start] = [title, text || saved.start];
  const { history, draft } = saved;
  Object.assign(state, { text: saved.text, closed: saved.closed === true, best: saved.best === true, history });
  if (start !== saved.start && start !== state.text) {
    if (state.text) toast("this is the theory that the server was started with. Undo brings back the one before");
    remember();
    Object.assign(state, { text, closed: false, best: false });
  } else if (draft) state.draft = { ...draft, error: draft.error ?? "this is not applied yet: press Enter in the box" };
  settle({ edited: false });
}

/** Whether the changes would change anything. */
export const differs = (changes) => Object.entries(changes).some(([name, value]) => state[name] !== value);

/** A text that is typed or brought in replaces a draft. One that the form has `made` leaves it. */
export function update(changes, { typed = false, made = false, reading } = {}) {
  const text = (changes.text ?? state.text).replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  if (differs({ ...changes, text }) && !(typed && performance.now() - typedAt < TYPING_PAUSE)) remember();
  typedAt = typed ? performance.now() : -Infinity;
  Object.assign(state, changes, { text }, "text" in changes && !made && { draft: null });
  settle({ reading });
}

export function setDraft(draft) {
  state.draft = draft;
  tell("drafted");
  save(false);
}

export function undo() {
  if (state.draft) return setDraft(null);
  if (!state.history.length) return;
  const { text, closed = state.closed, best = state.best } = state.history.pop();
  Object.assign(state, { text, closed, best });
  typedAt = -Infinity;
  settle();
}

/** Have the server make changes to the text, one lot after another. It fails if they cannot be made. */
export function attempt(...changes) {
  const [meant, current] = [state.text, fresh];
  const numbered = changes.some((each) => each.index != null);
  const done = changing.then(async () => {
    const before = theory();
    // A number counts the entries of the form that was on the screen.
    if (numbered && !(current && before.text === meant)) throw new Error("the theory changed meanwhile; try again");
    const reading = await call("edit", { ...before, changes });
    if (state.text !== before.text) throw new Error("the text changed meanwhile; try again");
    update({ text: reading.text }, { made: true, reading: state.closed === before.closed ? reading : undefined });
  });
  changing = done.catch(() => {});
  return done;
}

export const change = (...changes) => attempt(...changes).catch((error) => toast(error.message));
