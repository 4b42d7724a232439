// Elements are built from nodes and never from markup, so that text stays text.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const joined = (items, between) => items.flatMap((item, n) => (n ? [between(), item] : [item]));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Text in which `this` is code. */
export const prose = (text) => text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));

/** Replace the children. The keyboard's focus goes to the control with the same key, or else to the nearest. */
export function fill(parent, ...children) {
  const keyed = () => [...parent.querySelectorAll("[data-key]")];
  const [focused, place] = [document.activeElement, keyed().indexOf(document.activeElement)];
  parent.replaceChildren(...present(children));
  if (place < 0) return;
  const controls = keyed();
  const heir = controls.find((each) => each.dataset.key === focused.dataset.key) ?? controls[place] ?? controls.at(-1);
  (heir ?? byId("form-tab")).focus({ preventScroll: true });
}

let fading;

export function toast(text) {
  fill(byId("toast"), prose(capital(text)));
  byId("toast").hidden = false;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").hidden = true), 8000);
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("mousedown", ({ clientX: x, clientY: y }) => {
    const box = dialog.getBoundingClientRect();
    if (x < box.left || x > box.right || y < box.top || y > box.bottom) dialog.close();
  });
}
