// The theory as a picture, and the same in words.

import { byId, fill, html, svg } from "./dom.js";
import { curve, HEIGHT, layOut } from "./layout.js";
import { on } from "./state.js";

const classes = (kind, { clashing, outweighs }) =>
  [kind, clashing && "clashing", outweighs && "outweighs"].filter(Boolean).join(" ");

function inWords({ nodes }, { tail, head, outweighs, conditions }) {
  const [upper, lower] = [nodes[tail].label, nodes[head].label];
  if (!outweighs) return `what you prefer on ${lower} depends on ${upper}`;
  return [`${upper} outweighs ${lower}`, conditions.join("; ")].filter(Boolean).join(", ");
}

function picture(drawing, id, describe) {
  const boxes = layOut(drawing);
  const marker = (name) =>
    svg(
      "marker",
      {
        id: `${id}-${name}`,
        class: name,
        viewBox: "0 0 8 8",
        refX: 6,
        refY: 4,
        markerWidth: 10,
        markerHeight: 10,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      svg("path", { d: "M0,0 L8,4 L0,8 z" }),
    );
  const arrow = (each, n) => {
    const { tail, head } = each;
    const twins = drawing.arrows.slice(0, n).filter((other) => other.tail === tail && other.head === head).length;
    const opposed = drawing.arrows.some((other) => other.tail === head && other.head === tail);
    const d = curve(boxes[tail], boxes[head], boxes, twins + opposed);
    const end = `url(#${id}-${each.clashing ? "clashing" : "calm"})`;
    return svg(
      "path",
      { class: classes("arrow", each), d, "marker-end": end },
      svg("title", {}, describe(drawing, each)),
    );
  };
  const node = (each, n) => {
    const { x, y, width, text } = boxes[n];
    const box = svg("rect", { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: 9 });
    return svg("g", { class: classes("node", each) }, svg("title", {}, each.label), box, svg("text", { x, y }, text));
  };
  const words = drawing.arrows.map((each) => describe(drawing, each)).join(". ") || "No variable outweighs another";
  const parts = [marker("calm"), marker("clashing"), drawing.arrows.map(arrow), drawing.nodes.map(node)];
  return svg("svg", { role: "img", "aria-label": words }, parts);
}

function frame(image) {
  const { x, y, width, height } = image.getBBox();
  image.setAttribute("viewBox", `${x - 6} ${y - 6} ${width + 12} ${height + 12}`);
  image.setAttribute("width", width + 12);
  image.style.minWidth = `${0.6 * width}px`;
}

let drawn;
on("read", ({ drawing, circle }) => {
  if (drawn === (drawn = JSON.stringify([drawing, circle]))) return;
  byId("drawing").hidden = !drawing?.nodes.length;
  if (byId("drawing").hidden) return;
  const over = ({ nodes }, { tail, head }) => `${nodes[tail].label} over ${nodes[head].label}`;
  fill(byId("pictures"), picture(drawing, "theory", inWords), circle && picture(circle, "circle", over));
  [...byId("pictures").children].forEach(frame);
  const key = (kind, text) => html("li", { class: kind }, text);
  fill(
    byId("legend"),
    !drawing.arrows.length && !circle && key("", "No preference outweighs another yet."),
    drawing.arrows.some((each) => !each.outweighs) && key("arrow", "decides what you prefer on"),
    drawing.arrows
      .filter((each) => each.outweighs)
      .slice(0, 8)
      .map((each) => key(classes("arrow", each), inWords(drawing, each))),
    drawing.nodes.some((each) => each.clashing) &&
      key("arrow clashing", circle ? "is preferred to, in a circle" : "the clash"),
  );
});
