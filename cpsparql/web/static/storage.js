// What outlives the page: the browser's storage, and a link.

const VERSION = 1;
const key = (source) => `cpsparql/${VERSION}/${source}`;

// Each tab has its own theory, and a new tab starts with the last one edited.
const [TAB, BROWSER] = ["sessionStorage", "localStorage"];

/** In older records a step is a bare text, and the first step is the text that the server started with. */
function upgraded(saved) {
  const steps = saved.history.map((step) => (typeof step === "string" ? { text: step } : step));
  const history = steps.filter((step) => typeof step?.text === "string");
  const draft = typeof saved.draft?.pattern === "string" ? saved.draft : null;
  return { start: (history[0] ?? saved).text, ...saved, history, draft };
}

export function recall(source) {
  for (const store of [TAB, BROWSER]) {
    try {
      const saved = JSON.parse(window[store].getItem(key(source)));
      if (typeof saved?.text === "string" && Array.isArray(saved.history)) return upgraded(saved);
    } catch {
      // It is switched off, or holds something else.
    }
  }
  return null;
}

/** Says whether it could. Only an edit reaches other tabs, whose work may be newer. */
export function keep(source, saved, edited) {
  const stored = (store, record) =>
    [record, { ...record, history: [] }].some((each) => {
      try {
        window[store].setItem(key(source), JSON.stringify(each));
        return true;
      } catch {
        return false;
      }
    });
  return [stored(TAB, saved), edited && stored(BROWSER, { ...saved, draft: null })].includes(true);
}

/** The theory is in the fragment, which browsers send to no server. */
export function linkTo({ text, closed, best }) {
  const fields = new URLSearchParams({ v: VERSION, theory: text, ...(closed && { closed }), ...(best && { best }) });
  return `${location.origin}${location.pathname}#${fields}`;
}

/** The theory of the link that was followed, if any. It leaves the address, so that a reload keeps later edits. */
export function takeLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (!fields.has("v")) return null;
  history.replaceState(null, "", location.pathname);
  if (fields.get("v") !== String(VERSION) || !fields.has("theory")) {
    throw new Error("this link is cut short, or is from another version of cpsparql");
  }
  return { text: fields.get("theory"), closed: fields.get("closed") === "true", best: fields.get("best") === "true" };
}
