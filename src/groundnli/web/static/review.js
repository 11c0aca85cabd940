// The review page: which rows it lists, which one is chosen, and the decisions on them.

import { bodyOf, enlarge, photoOf } from "./cards.js";
import { offerExport, openCleaning, showGuarantee, showScores } from "./cleaning.js";
import {
  WORDS,
  ask,
  attempt,
  byId,
  complain,
  counted,
  element,
  fill,
  onShortcut,
  pageHeaders,
  percent,
  randomId,
  save,
} from "./common.js";
import { legend } from "./marks.js";

const tab = (sessionStorage.tab ??= randomId());
const view = byId("view");
/** Open edits by the number of their row. They outlast paging and reloading. */
let drafts = new Map();
let about = null;
let page = { rows: [], start: 0, total: 0 };
let current = 0;
let pending = Promise.resolve();
let waits = 0;

/** Requests go one after another. */
const inTurn = (step) => (pending = pending.then(() => attempt(step)));

/** While the rows are about to change, a key or click would fall on one that nobody has seen. */
function exclusively(step) {
  waits += 1;
  document.body.ariaBusy = true;
  return inTurn(step).then(() => (document.body.ariaBusy = --waits > 0));
}

const chosenView = () => Object.fromEntries([...new FormData(view)].filter(([, value]) => value));
const cardOf = (row) => byId("rows").children[page.rows.indexOf(row)];

/** From then on, the server refuses this tab if it has come to serve other results. */
async function identify() {
  about = await ask("GET", "about");
  pageHeaders["X-Review"] = about.id;
  drafts = new Map(JSON.parse(sessionStorage[`drafts:${about.id}`] ?? "[]"));
}

async function load(where = {}, shown = chosenView()) {
  if (!about) await identify();
  page = await ask("GET", `rows?${new URLSearchParams({ ...shown, ...where, tab })}`);
  showView({ ...shown, sample: page.sample });
  const end = page.start + page.rows.length;
  byId("place").textContent = end
    ? `${page.start + 1} to ${end} of ${page.total.toLocaleString("en")}`
    : "No row matches.";
  byId("previous").disabled = page.start === 0;
  byId("next").disabled = end >= page.total;
  byId("end").hidden = true;
  fill(byId("rows"), page.rows.map(card));
  page.rows.forEach(draw);
  showProgress(page.progress);
  select(page.rows.findIndex((row) => (where.number ? row.number == where.number : !row.action)));
}

function showView(shown) {
  const { name, columns } = about;
  if (!byId("name").textContent) {
    byId("name").textContent = name;
    const { counts } = page.progress;
    const labels = Object.keys(WORDS).filter((label) => counts[label]);
    view.label.append(
      ...labels.map(
        (label) => new Option(`${WORDS[label]} (${counts[label].toLocaleString("en")})`, label),
      ),
    );
    view.column.append(...Object.keys(columns).map((column) => new Option(column, column)));
    view.column.hidden = view.column.length === 1;
  }
  if (![...view.sample].some((own) => own.value == shown.sample)) {
    view.sample.append(new Option(`A random sample of ${shown.sample}`, shown.sample));
  }
  for (const field of view.querySelectorAll("[name]:not(:focus)"))
    field.value = shown[field.name] ?? "";
  view.value.hidden = !shown.column;
  fill(
    byId("values"),
    (columns[shown.column] ?? []).map((value) => new Option(value)),
  );
  byId("filters").hidden = byId("filters").disabled = page.sample > 0;
  byId("sampling").hidden = !page.sample;
  byId("legend").hidden = page.sample > 0;
}

function showProgress(progress) {
  const { decided, total, recent, wrong, undo, sample } = (page.progress = progress);
  let text = `${decided.toLocaleString("en")} of ${total.toLocaleString("en")} reviewed.`;
  if (recent) text += ` Of the last ${recent}, ${wrong} really wrong.`;
  if (sample) {
    text = `${sample.labelled} of ${sample.size} labelled in order. `;
    text += sample.interval
      ? `About ${percent(sample.rate)} of all rows are wrong (95% interval ${sample.interval.map(percent).join(" to ")}).`
      : `An estimate needs ${sample.fewest}.`;
  }
  byId("progress").textContent = text;
  byId("undo").disabled = !undo;
  byId("undo").textContent = undo ? `Undo row ${undo.number}` : "Undo";
  attempt(showScores);
  if (sample) attempt(showGuarantee);
}

function card(row, place) {
  const made = element(
    "article",
    { className: "card row", tabIndex: -1 },
    photoOf(row),
    element("div"),
  );
  made.addEventListener("click", () => mark(place), true);
  made.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && mark(place));
  return made;
}

function draw(row) {
  const own = cardOf(row);
  if (!own) return;
  own.dataset.action = row.action ?? "";
  fill(own.lastChild, bodyOf(row, { draft: drafts.get(row.number), isBlind: page.sample > 0, act }));
}

function mark(place) {
  current = Math.max(0, Math.min(place, page.rows.length - 1));
  [...byId("rows").children].forEach((one, n) => one.classList.toggle("current", n === current));
  const where = { ...chosenView(), number: page.rows[current]?.number ?? 0 };
  history.replaceState(null, "", `#${new URLSearchParams(where)}`);
}

function select(place) {
  mark(place);
  const own = byId("rows").children[current];
  if (view.contains(document.activeElement)) return;
  (own?.querySelector("textarea") ?? own)?.focus({ preventScroll: true });
  if (current > 0 || scrollY > 0) own?.scrollIntoView({ block: "nearest" });
}

function turnPage(forwards) {
  // Rows that were decided on this page may have left the list.
  const wanted = chosenView().decision;
  const staying = () =>
    page.rows.filter((row) => !wanted || (row.action ?? "none") === wanted).length;
  return exclusively(async () => {
    if (byId("error").textContent) return; // A decision on this page has failed.
    await load({ start: forwards ? page.start + staying() : Math.max(0, page.start - page.size) });
    select(forwards ? 0 : page.size - 1);
  });
}

function moveTo(place) {
  if (place < 0 && page.start > 0) turnPage(false);
  else if (place < page.rows.length) select(place);
  else if (page.start + page.rows.length < page.total) turnPage(true);
  else exclusively(showEnd);
}

function showEnd() {
  if (byId("error").textContent) return;
  const { decided, total, sample } = page.progress;
  const left = sample ? sample.size - sample.labelled : total - decided;
  const rest = sample
    ? "Some rows of the sample are undecided."
    : `Still undecided: ${counted(left, "row")}.`;
  byId("ending").textContent =
    `That was the last row of this list. ${left ? rest : "All are decided."}`;
  byId("end").hidden = false;
  byId("rows").children[current]?.classList.remove("current");
  current = page.rows.length; // So that one more key changes nothing.
  byId("end").focus();
}

async function store(row, action, text, seen) {
  const body = { action, text, seen, tab, sample: page.sample };
  const progress = await (await save("PUT", `rows/${row.number}`, body)).json();
  showProgress(progress);
  return progress.saved;
}

/** The page moves on at once, and comes back to the row if it could not be saved. */
function decide(row, action, text = null) {
  const [seen, number] = [[row.action, row.text], row.number];
  Object.assign(row, { action, text });
  draw(row);
  inTurn(() =>
    store(row, action, text, seen).catch(async (error) => {
      [row.action, row.text] = seen;
      draw(row);
      if (error.status === 409) await load({ number });
      else if (cardOf(row)) select(page.rows.indexOf(row));
      else error.message = `Row ${number}: ${error.message}`;
      throw error;
    }),
  );
  moveTo(page.rows.indexOf(row) + Boolean(action));
}

/** The editor stays open, with the focus, until its text is safe. */
function saveDraft(row) {
  cardOf(row).querySelector("textarea").focus();
  exclusively(async () => {
    const text = drafts.get(row.number);
    const saved = await store(row, "edit", text, [row.action, row.text]).catch(async (error) => {
      if (error.status === 409) await load({ number: row.number });
      throw error;
    });
    Object.assign(row, saved);
    if (drafts.get(row.number) !== text) return; // More was typed meanwhile.
    setDraft(row, null);
    draw(row);
    moveTo(page.rows.indexOf(row) + 1);
  });
}

function setDraft(row, text) {
  if (text == null) drafts.delete(row.number);
  else drafts.set(row.number, text);
  sessionStorage[`drafts:${about.id}`] = JSON.stringify([...drafts]);
}

function toggleEditor(row, text) {
  setDraft(row, text);
  draw(row);
  select(page.rows.indexOf(row));
}

function undo() {
  exclusively(async () => {
    const last = page.progress.undo;
    if (!last) throw new Error("There is nothing to undo in this tab.");
    try {
      await save("DELETE", `steps/${last.step}`);
    } finally {
      await load({ number: last.number });
      // To leave a sample would show the verdicts, which would sway the labels after.
      if (page.rows[current]?.number !== last.number && !page.sample)
        await load({ number: last.number }, { sample: 0 });
    }
  });
}

const whenFree =
  (step) =>
  (...given) => {
    if (waits) return;
    complain("");
    step(...given);
  };
const act = {
  keep: whenFree((row) =>
    drafts.has(row.number) ? saveDraft(row) : decide(row, row.text ? "edit" : "keep", row.text),
  ),
  drop: whenFree((row) => (setDraft(row, null), decide(row, "drop", row.text))),
  reset: whenFree((row) => decide(row, null)),
  accept: whenFree(
    (row) =>
      row.repair &&
      !page.sample &&
      !row.text &&
      !drafts.has(row.number) &&
      decide(row, "edit", row.repair),
  ),
  edit: whenFree((row) => toggleEditor(row, drafts.get(row.number) ?? row.text ?? row.claim ?? "")),
  cancel: whenFree((row) => toggleEditor(row, null)),
  type: setDraft,
};
const ON_ROW = { k: act.keep, d: act.drop, e: act.edit, a: act.accept, z: enlarge };
const ON_PAGE = { u: whenFree(undo), x: openCleaning, "/": () => view.search.focus() };
const STEPS = { arrowup: -1, arrowdown: 1 };

onShortcut((key, { repeat }) => {
  if (key in STEPS) whenFree(moveTo)(current + STEPS[key]);
  else if (key in ON_PAGE) repeat || ON_PAGE[key]();
  else if (key in ON_ROW) repeat || onCurrent(ON_ROW[key]);
  else return false;
  return true;
});

/** A row that has been scrolled out of sight is first brought back. */
function onCurrent(step) {
  const box = byId("rows").children[current]?.getBoundingClientRect();
  if (!box) return;
  const top = document.querySelector("header").getBoundingClientRect().bottom;
  if (box.bottom < top || box.top > innerHeight)
    cardOf(page.rows[current]).scrollIntoView({ block: "nearest" });
  else step(page.rows[current]);
}

/** Whoever is still typing in the form, or stepping through a list, keeps the focus there. */
function changeView(event) {
  event.preventDefault();
  if (event.type === "change" && event.target === view.search) return;
  if (event.type === "submit" || (byPointer && event.target.matches("select")))
    document.activeElement.blur();
  exclusively(async () => {
    if (event.target === view.column)
      view.value.value = about.columns[view.column.value]?.[0] ?? "";
    await load({}, view.sample.value === "0" ? chosenView() : { sample: view.sample.value });
  });
}
let byPointer = true;
view.addEventListener("keydown", () => (byPointer = false));
view.addEventListener("pointerdown", () => (byPointer = true));
view.onchange = view.onsubmit = changeView;
view.search.oninput = (event) => view.search.value || changeView(event);
byId("undo").onclick = ({ detail }) => detail > 1 || whenFree(undo)();
byId("previous").onclick = whenFree(() => turnPage(false));
byId("next").onclick = whenFree(() => turnPage(true));
byId("zoom").onclick = () => byId("zoom").close();
offerExport(async () => {
  await pending;
  const [number] = drafts.keys();
  if (!number) return;
  const place = () => page.rows.findIndex((row) => row.number === number);
  if (place() < 0) await load({ number });
  if (place() < 0) await load({ number }, { sample: 0 });
  select(place());
  throw new Error("Save or cancel this edit first.");
});
byId("legend").append(
  legend(["neutral", "contradiction", "comment", "refusal"]),
  element("p", {}, "Plain text is Supported. The shaded words are those that fail."),
);
const { number, ...shown } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
exclusively(() => load(Number(number) ? { number } : {}, shown));
