// The theory as text. A copy lies under the text area, with line numbers and the places of a problem.

import { byId, fill, html, prose } from "./dom.js";
import { on, state, update } from "./state.js";

const area = byId("text");
const tabs = [byId("form-tab"), byId("text-tab")];

/** The server counts code points. */
const offset = (points) => [...state.text].slice(0, points).join("").length;

function mark(places) {
  const ranges = places.map(({ start, end }) => [offset(start), offset(end)]).sort(([a], [b]) => a - b);
  let next = 0;
  const line = (text) => {
    const [start, parts] = [next, []];
    let done = 0;
    next += text.length + 1;
    const here = ranges.filter(([from, to]) => from < next && Math.max(to, from + 1) > start);
    for (const [from, to] of here) {
      const [a, b] = [Math.max(from - start, done), Math.max(to - start, done)];
      parts.push(text.slice(done, a), html("mark", {}, text.slice(a, b)));
      done = b;
    }
    return html("div", { class: here.length > 0 && "faulty" }, parts, text.slice(done));
  };
  fill(byId("marks"), state.text.split("\n").map(line));
}

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

export function goTo({ start, end }) {
  select(tabs[1]);
  area.setSelectionRange(offset(start), offset(end));
  area.focus();
}

tabs.forEach((tab, n) => {
  tab.addEventListener("click", () => select(tab));
  tab.addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    select(tabs[1 - n]);
    tabs[1 - n].focus();
  });
});

area.addEventListener("input", () => update({ text: area.value }, { typed: true }));

on("changed", () => {
  if (area.value !== state.text) area.value = state.text;
  mark([]);
});

on("read", ({ problem, blank }) => {
  const places = problem && !blank ? problem.places : [];
  if (places.length) mark(places);
  area.setAttribute("aria-invalid", places.length > 0);
  byId("text-problem").hidden = !places.length;
  if (places.length) fill(byId("text-problem"), `Line ${places[0].line}: `, prose(problem.reason.split("\n")[0]));
});
