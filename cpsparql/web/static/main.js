import "./results.js"; // first, so that a ranking is on its way while the rest is drawn
import { call } from "./api.js";
import { byId, toast } from "./dom.js";
import "./drawing.js";
import "./files.js";
import "./form.js";
import { showProblem } from "./problem.js";
import { begin, differs, on, state, undo, update } from "./state.js";
import { takeLink } from "./storage.js";

function followLink() {
  try {
    const shared = takeLink();
    if (!shared) return;
    if (state.text && differs(shared)) toast("this is the link's theory. Undo brings back the one before");
    update(shared);
  } catch (error) {
    toast(error.message);
  }
}

for (const event of ["changed", "drafted"])
  on(event, () => (byId("undo").disabled = !state.history.length && !state.draft));
byId("undo").addEventListener("click", undo);
byId("new").addEventListener("click", () => update({ text: "" }));
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey, target }) => {
  if (key === "z" && (ctrlKey || metaKey) && !shiftKey && !target.closest("textarea, dialog")) undo();
});

try {
  const start = await call("start");
  byId("source").textContent = start.title;
  document.title = `cpsparql: ${start.title}`;
  begin(start);
  followLink();
  window.addEventListener("hashchange", followLink);
} catch (error) {
  showProblem(error.problem);
}
