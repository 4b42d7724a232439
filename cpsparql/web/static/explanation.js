// Why the chosen results stand where they do.

import { Newest } from "./api.js";
import { cross } from "./controls.js";
import { byId, fill, html, prose } from "./dom.js";
import { theory } from "./state.js";

const panel = byId("explanation");
const explainer = new Newest();

export function explain(items, close) {
  explainer.drop();
  panel.hidden = !items.length;
  if (!items.length) return fill(panel);
  const show = (text) => {
    const [head, ...details] = text.trimEnd().split("\n\n");
    const [verdict, ...remarks] = head.split("\n");
    const title = items.length > 1 ? "Why this order" : "Why this score";
    const prompt = items.length > 1 ? [] : ["Tick a second result to compare the two."];
    fill(
      panel,
      html("div", { class: "heading" }, html("h2", {}, title), cross("close", close, "Close the explanation")),
      html("p", { class: "verdict" }, verdict),
      [...remarks, ...prompt].map((remark) => html("p", {}, prose(remark))),
      details.map((detail) => html("pre", { tabindex: 0 }, detail)),
    );
    panel.setAttribute("aria-busy", false);
  };
  panel.setAttribute("aria-busy", true);
  explainer.ask("explain", { ...theory(), items }, ({ text }) => show(text), (error) => show(error.message));
}
