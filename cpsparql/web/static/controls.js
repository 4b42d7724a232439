// The pieces that sentences are made of. A key tells `fill` which control is which.

import { html } from "./dom.js";

const button = (kind) => (key, text, onclick, label) =>
  html("button", { class: kind, "data-key": key, onclick, "aria-label": label, title: label }, text);

export const chip = button("chip");
export const removable = button("chip plain removable");
export const plain = button("chip plain");
export const ghost = button("ghost");
export const primary = button("primary");
export const cross = (key, onclick, label) => button("close")(key, "×", onclick, label);

export const word = (text) => html("span", { class: "word" }, text);
export const named = (name) => html("span", { class: "name" }, name);
export const clause = (...parts) => html("span", { class: "clause" }, parts);

export const sentence = (faulty, parts, tools, remove) =>
  html(
    "li",
    { class: faulty ? "sentence faulty" : "sentence" },
    html("div", {}, parts, tools.some(Boolean) && html("span", { class: "clause extras" }, tools)),
    remove,
  );
