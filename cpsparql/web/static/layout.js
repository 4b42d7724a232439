// Places for the nodes of a small graph: in columns from left to right, with cycles cut where they close.

const [LETTER, PADDING, LONGEST] = [7.6, 26, 24];
const [ACROSS, DOWN, MARGIN] = [62, 66, 22];
export const HEIGHT = 32;

function columnsOf(nodes, arrows) {
  const [order, seen] = [[], new Set()];
  const leaving = (node) => arrows.filter(({ tail }) => tail === node).map(({ head }) => head);
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    leaving(node).forEach(visit);
    order.unshift(node);
  };
  nodes.forEach((_, node) => visit(node));
  const depths = nodes.map(() => 0);
  const both = (a, b) => leaving(b).includes(a);
  order.forEach((node, place) => {
    for (const head of leaving(node).filter((each) => order.indexOf(each) > place)) {
      // Two that each lead to the other stand one above the other.
      depths[head] = Math.max(depths[head], depths[node] + (both(node, head) && nodes.length > 2 ? 0 : 1));
    }
  });
  const columns = [];
  depths.forEach((depth, node) => (columns[depth] ??= []).push(node));
  return columns.filter(Boolean);
}

export function layOut({ nodes, arrows }) {
  const shortened = (label) => ([...label].length > LONGEST ? `${[...label].slice(0, LONGEST - 1).join("")}…` : label);
  const boxes = nodes.map(({ label }) => ({
    text: shortened(label),
    width: shortened(label).length * LETTER + PADDING,
  }));
  const columns = columnsOf(nodes, arrows);
  let left = MARGIN;
  columns.forEach((column) => {
    const width = Math.max(...column.map((node) => boxes[node].width));
    column.forEach((node, n) => {
      Object.assign(boxes[node], { x: left + width / 2, y: (n - (column.length - 1) / 2) * DOWN });
    });
    left += width + ACROSS;
  });
  return boxes;
}

/** Where the line from a box's middle towards a point leaves the box. */
function edge(box, [x, y], gap) {
  const [dx, dy] = [x - box.x, y - box.y];
  const scale = Math.min((box.width / 2 + gap) / Math.abs(dx), (HEIGHT / 2 + gap) / Math.abs(dy));
  return [box.x + dx * scale, box.y + dy * scale];
}

const BENDS = [0, 40, -40, 80, -80, 120, -120, 170, -170, 230, -230];
const ALONG = Array.from({ length: 19 }, (_, n) => (n + 1) / 20);

/** An SVG path. It bends to pass other boxes, and to keep off other arrows between the same two. */
export function curve(from, to, boxes, rivals) {
  if (from === to) return `M${from.x - 10},${from.y - HEIGHT / 2} c-14,-36 34,-36 20,-3`;
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const middleOf = (bend) => {
    const part = (bend + Math.sign(bend || 1) * rivals * 22) / Math.hypot(dx, dy);
    return [from.x + dx / 2 + dy * part, from.y + dy / 2 - dx * part];
  };
  const crosses = ([mx, my]) =>
    ALONG.some((t) => {
      const at = (a, middle, b) => (1 - t) ** 2 * a + 2 * t * (1 - t) * middle + t * t * b;
      const [x, y] = [at(from.x, mx, to.x), at(from.y, my, to.y)];
      const covers = (box) => Math.abs(x - box.x) < box.width / 2 + 6 && Math.abs(y - box.y) < HEIGHT / 2 + 6;
      return boxes.some((box) => box !== from && box !== to && covers(box));
    });
  const middle = middleOf(BENDS.find((bend) => !crosses(middleOf(bend))) ?? BENDS[3]);
  return `M${edge(from, middle, 1)} Q${middle} ${edge(to, middle, 4)}`;
}
