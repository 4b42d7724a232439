// Theories in and out: files, other forms, and a link.

import { call } from "./api.js";
import { byId, html, toast } from "./dom.js";
import { pick } from "./picker.js";
import { attempt, state, theory, update } from "./state.js";
import { linkTo } from "./storage.js";

const LARGEST = 1_000_000; // bytes

const exported = async (form) => (await call("export", { ...theory(), form })).text;

function onEvent(id, event, action) {
  byId(id).addEventListener(event, () => action().catch((error) => toast(error.message)));
}

function view(title, text) {
  byId("viewer-title").textContent = title;
  byId("copied").textContent = "";
  byId("viewed").value = text;
  byId("viewed").wrap = text.includes("\n") ? "off" : "soft";
  byId("viewer").showModal();
}

onEvent("copy", "click", async () => {
  try {
    await navigator.clipboard.writeText(byId("viewed").value);
    byId("copied").textContent = "Copied.";
  } catch {
    byId("viewed").select(); // Over plain HTTP, only localhost has a clipboard.
    byId("copied").textContent = document.execCommand("copy") ? "Copied." : "Selected: now copy it.";
  }
});

onEvent("open", "click", async () => byId("file").click());

onEvent("file", "change", async () => {
  const [file] = byId("file").files;
  byId("file").value = "";
  if (!file) return;
  if (file.size > LARGEST)
    throw new Error(`${file.name} has more than ${LARGEST.toLocaleString("en")} bytes, which is the limit`);
  try {
    const content = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    update({ text: (await call("upload", { name: file.name, content })).text });
  } catch ({ problem, message }) {
    const line = problem?.places[0] ? `, line ${problem.places[0].line}` : "";
    throw new Error(`cannot open ${file.name}${line}: ${problem ? message : "it is not UTF-8 text"}`);
  }
});

onEvent("download", "click", async () => {
  const first = [
    { label: "Text", detail: "theory.prefs", value: "prefs" },
    { label: "Turtle, in the lite ontology", detail: "theory.ttl", value: "ttl" },
  ];
  const extension = await pick({ title: "Download as…", first });
  if (!extension) return;
  const href = URL.createObjectURL(new Blob([extension === "ttl" ? await exported("lite") : state.text]));
  html("a", { href, download: `theory.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

/** Offers the domains that a query needs. Says whether the theory has them now. */
async function declareDomains() {
  const { domains } = await call("domains", theory());
  if (!domains.length) return true;
  const offer = byId("offer");
  byId("offered").textContent = domains.map(({ definition }) => definition).join("\n");
  offer.returnValue = "";
  offer.showModal();
  await new Promise((resolve) => offer.addEventListener("close", resolve, { once: true }));
  if (offer.returnValue) await attempt(...domains.map(({ change }) => change));
  return Boolean(offer.returnValue);
}

onEvent("view", "click", async () => {
  const forms = [
    ["query", "The SPARQL query", "ranks the top ten on any SPARQL 1.1 endpoint"],
    ["full", "The full ontology", "Turtle, with all that the rules derive"],
    ["lite", "The lite ontology", "Turtle, with the statements alone"],
  ];
  const first = forms.map(([form, label, detail]) => ({ label, detail, value: { form, label } }));
  const chosen = await pick({ title: "View…", first });
  if (!chosen || (chosen.form === "query" && !(await declareDomains()))) return;
  view(chosen.label, await exported(chosen.form));
});

onEvent("share", "click", async () => view("A link to this theory", linkTo(state)));
