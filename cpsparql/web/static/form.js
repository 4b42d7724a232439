// The theory as sentences.

import { ghost, primary } from "./controls.js";
import { byId, fill, html } from "./dom.js";
import { addPriority, addTieBreak, prioritySentence, tieSentence, variableList } from "./extras.js";
import "./requirements.js";
import { statementSentence } from "./sentences.js";
import { on } from "./state.js";
import { addStatement } from "./statements.js";

on("changed", () => byId("form").setAttribute("aria-busy", true));

on("read", ({ form }) => {
  byId("form").setAttribute("aria-busy", false);
  byId("unreadable").hidden = Boolean(form);
  byId("parts").inert = !form;
  if (!form) return;
  const sentences = [
    ...form.statements.map((entry, n) => statementSentence(entry, n, form.faulty.includes(n))),
    ...form.priorities.map(prioritySentence),
    ...form.tie_breaks.map(tieSentence),
  ];
  fill(byId("sentences"), sentences.length ? sentences : html("li", { class: "empty" }, "Nothing yet."));
  fill(
    byId("adders"),
    primary("add", "Add a preference", addStatement),
    form.variables.length > 1 && ghost("priority", "+ What matters most", addPriority),
    ghost("tie", "+ Break ties", addTieBreak),
  );
  fill(byId("variables"), variableList());
});
