// The box with the requirements' pattern. It shows the theory's, or a draft that is marked as one.

import { byId, capital, fill, prose } from "./dom.js";
import { attempt, on, setDraft, state } from "./state.js";

const box = byId("where");
let applied = null; // the theory's pattern

function show() {
  const { pattern = applied ?? "", error } = state.draft ?? {};
  if (box.value !== pattern) box.value = pattern;
  box.rows = pattern.split("\n").length;
  box.setAttribute("aria-invalid", Boolean(error));
  byId("where-problem").hidden = byId("stale").hidden = !error;
  fill(byId("where-error"), error && [prose(capital(error)), "."]);
  byId("outcome").classList.toggle("stale", Boolean(state.draft));
}

let sent = null; // the draft that is with the server

async function submit() {
  const draft = state.draft;
  if (!draft || draft === sent) return;
  sent = draft;
  const left = await attempt({ do: "where", pattern: draft.pattern }).then(
    () => null,
    (error) => ({ ...draft, error: error.message }),
  );
  sent = null;
  if (state.draft === draft) setDraft(left);
}

box.addEventListener("input", () => setDraft(box.value === applied ? null : { ...state.draft, pattern: box.value }));
box.addEventListener("change", submit);
box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") setDraft(null);
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submit();
});
byId("discard").addEventListener("click", () => {
  setDraft(null);
  box.focus();
});

on("changed", show);
on("drafted", show);
on("read", ({ form }) => {
  if (!form) return;
  const before = applied;
  applied = form.where.replace(/^ {2}/gm, "");
  // Another control has changed the requirements. What is typed while a draft is sent stays.
  if (before !== null && before !== applied && !sent) setDraft(null);
  else show();
});
