// The ranking, kept up with the theory.

import { Newest } from "./api.js";
import { byId, capital, fill, html, prose } from "./dom.js";
import { explain } from "./explanation.js";
import { showProblem } from "./problem.js";
import { on, state, theory, update } from "./state.js";

const [FIRST_ROWS, MOST_ROWS] = [10, 1000];
const [panel, body] = [byId("results"), byId("ranking")];
const [ranker, noter] = [new Newest(), new Newest()];
let limit = FIRST_ROWS;
let chosen = [];
let notes = [];
let accepted = false; // whether the text is known to be a theory
let refusal = null; // of its ranking

function choose(items) {
  chosen = items.slice(-2);
  for (const box of byId("rows").querySelectorAll("input")) box.checked = chosen.includes(box.value);
  explain(chosen, () => choose([]));
}

function rowOf({ item, label, link, score, values }) {
  const onchange = ({ target }) =>
    choose([...chosen.filter((each) => each !== item), ...(target.checked ? [item] : [])]);
  const box = html("input", {
    type: "checkbox",
    value: item,
    "data-key": item,
    "aria-label": `Explain ${label}`,
    onchange,
  });
  const fact = ([name, value]) => html("span", {}, `${name} `, html("b", {}, value));
  const outside = {
    href: link,
    target: "_blank",
    rel: "noopener noreferrer",
    "aria-label": `Open ${label}`,
    title: link,
  };
  return html(
    "label",
    { class: "row" },
    box,
    html(
      "span",
      {},
      html("span", { class: "label" }, label),
      link && html("a", outside, "↗"),
      html("span", { class: "facts" }, Object.entries(values).map(fact)),
    ),
    html(
      "span",
      { class: "score", title: "How many possible outcomes this one beats" },
      BigInt(score).toLocaleString("en"),
    ),
  );
}

/** Rows that share a rank stand in one band. */
function bandsOf(rows) {
  const bands = [];
  for (const row of rows) {
    const last = bands.at(-1)?.[0];
    if (last?.rank === row.rank && last.group === row.group) bands.at(-1).push(row);
    else bands.push([row]);
  }
  return bands.map((band, n) => {
    const [{ rank, group }, tied] = [band[0], band.length > 1];
    const place = html("div", { class: "rank" }, html("b", {}, rank), tied && html("small", {}, "tied"));
    const heading = group && group !== bands[n - 1]?.[0].group && html("h3", {}, group);
    return [heading, html("div", { class: tied ? "band tied" : "band" }, place, html("div", {}, band.map(rowOf)))];
  });
}

function showNotes(ofRanking = notes) {
  notes = ofRanking;
  const all = [...(state.reading?.notes ?? []), ...notes];
  fill(
    byId("notes"),
    all.map((note) => html("li", {}, prose(capital(note)))),
  );
}

function show(ranking = { rows: [], footer: "", notes: [] }, empty = "No results.") {
  const { rows, footer } = ranking;
  showProblem(refusal);
  body.hidden = body.inert = false;
  fill(byId("rows"), rows.length ? bandsOf(rows) : html("p", { class: "empty" }, empty));
  const stated = rows.some(({ values }) => Object.keys(values).length) || rows.some(({ rank }) => rank > 1);
  const next = stated ? "Tick two results to see why they stand so." : "Add a preference to put them in order.";
  byId("footer").textContent = `${footer} ${rows.length > 1 ? next : ""}`;
  byId("more").hidden = rows.length < limit || limit >= MOST_ROWS;
  showNotes(ranking.notes);
  choose(chosen.filter((item) => rows.some((row) => row.item === item)));
  panel.setAttribute("aria-busy", false);
}

function fail(problem) {
  showProblem(problem);
  body.hidden = Boolean(problem.rejected); // which brings the drawing up
  body.inert = true;
  panel.setAttribute("aria-busy", false);
  explain([]);
}

function rank() {
  const asked = { ...theory(), best: state.best, limit };
  const done = (ranking) => {
    show(ranking);
    if (ranking.notes_left_out)
      noter.ask(
        "rank",
        asked,
        (all) => showNotes(all.notes),
        (e) => showNotes([e.message]),
      );
  };
  const failed = ({ problem }) => {
    refusal = problem;
    if (accepted) show();
  };
  refusal = null;
  noter.drop();
  ranker.ask("rank", { ...asked, notes: false }, done, failed);
  panel.setAttribute("aria-busy", true);
}

// The ranking does not wait for the reading. If both fail, the reading tells why.
on("changed", () => {
  accepted = false;
  rank();
  for (const name of ["best", "closed"]) byId(name).checked = state[name];
});

on("read", ({ problem, blank }) => {
  accepted = !problem;
  if (accepted) return refusal ? show() : showNotes();
  ranker.drop();
  refusal = null;
  if (blank) show(undefined, "Add a preference, and the best items will appear here.");
  else fail(problem);
});

for (const name of ["best", "closed"])
  byId(name).addEventListener("change", ({ target }) => update({ [name]: target.checked }));

byId("more").addEventListener("click", () => {
  limit = Math.min(limit * 3, MOST_ROWS);
  rank();
});
