// Why the chosen results stand where they do.

import { Newest } from "./api.js";
import { cross } from "./controls.js";
import { byId, fill, html, prose } from "./dom.js";
import { theory } from "./state.js";

const panel = byId("explanation");
const explainer = new Newest();

function tableOf([head, ...rows]) {
  const row = ([name, ...values]) => {
    const cells = values.map((value) => html("td", {}, value));
    return html("tr", { class: new Set(values).size > 1 && "differs" }, html("th", { scope: "row" }, name), cells);
  };
  return html(
    "table",
    {},
    html(
      "tr",
      {},
      head.map((name) => html("th", { scope: "col" }, name)),
    ),
    rows.map(row),
  );
}

/** A line is indented by what it belongs to. */
function lineOf(line) {
  const [depth, text] = [Math.min(line.search(/\S/) >> 1, 2), line.trim()];
  return html("p", { class: `depth-${depth}` }, /^line \d+:/.test(text) ? html("code", {}, text) : prose(text));
}

export function explain(items, close) {
  explainer.drop();
  panel.hidden = !items.length;
  if (!items.length) return fill(panel);
  const show = ({ text, table = [] }) => {
    const [head, ...details] = text.trimEnd().split("\n\n");
    const [verdict, ...remarks] = head.split("\n");
    const title = items.length > 1 ? "Why this order" : "Why this score";
    const prompt = items.length > 1 ? [] : ["Tick a second result to compare the two."];
    fill(
      panel,
      html("div", { class: "heading" }, html("h2", {}, title), cross("close", close, "Close the explanation")),
      html("p", { class: "verdict" }, verdict),
      [...remarks, ...prompt].map((remark) => html("p", {}, prose(remark))),
      details.map((detail) => (detail.startsWith(" ") ? tableOf(table) : detail.split("\n").map(lineOf))),
    );
    panel.setAttribute("aria-busy", false);
  };
  panel.setAttribute("aria-busy", true);
  explainer.ask("explain", { ...theory(), items }, show, (error) => show({ text: error.message }));
}
