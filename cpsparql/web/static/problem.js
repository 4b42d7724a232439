// Why there is no ranking.

import { byId, capital, fill, html, prose } from "./dom.js";
import { goTo } from "./text.js";

export function showProblem(problem) {
  byId("problem").hidden = !problem;
  byId("jump").textContent = problem ? "See the problem ↓" : "See results ↓";
  if (!problem) return;
  const [summary, ...steps] = problem.reason.replace(/^rejected: /, "").split("\n");
  const link = (place) => html("button", { class: "ghost", onclick: () => goTo(place) }, `Show line ${place.line}`);
  fill(
    byId("problem"),
    html("h2", {}, problem.rejected ? "These preferences clash" : "This cannot be ranked yet"),
    html("p", {}, prose(capital(summary)), "."),
    steps.length > 0 &&
      html(
        "ol",
        {},
        steps.map((step) => html("li", {}, prose(step.trim()))),
      ),
    problem.hint && html("p", {}, html("b", {}, "Hint: "), prose(problem.hint)),
    html(
      "div",
      { class: "tools" },
      problem.places
        .filter(({ name }) => name === "preferences")
        .slice(0, 6)
        .map(link),
    ),
  );
}
