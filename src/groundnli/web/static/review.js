import { WORDS, ask, attempt, byId, element, markedClaim, onShortcut, percent } from "./common.js";

const DONE = { keep: "Kept", drop: "Dropped", edit: "Edited" };
const history = [];
let page = { rows: [] };
let current = 0;
let pending = Promise.resolve();

/** Keys can come faster than answers, so steps wait for those before them. */
const inTurn = (step) => (pending = pending.then(() => attempt(step)));

async function load(start, place) {
  const label = byId("filter").value;
  const query = new URLSearchParams({ ...(label && { label }), ...(start != null && { start }) });
  page = await ask("GET", `rows?${query}`);
  byId("sample").hidden = !page.sample;
  byId("order").hidden = page.sample;
  const end = page.start + page.rows.length;
  byId("place").textContent = end ? `${page.start + 1} to ${end} of ${page.total}` : "No rows";
  byId("previous").disabled = page.start === 0;
  byId("next").disabled = end >= page.total;
  byId("rows").replaceChildren(...page.rows.map(card));
  showProgress(page.progress);
  select(place ?? page.rows.findIndex((row) => !row.action));
}

function showProgress({ counts, decided, recent, wrong }) {
  if (!byId("filter").length) {
    const labels = Object.keys(WORDS).filter((label) => counts[label]);
    const options = labels.map((label) => new Option(`${WORDS[label]} (${counts[label]})`, label));
    byId("filter").append(new Option("All verdicts", ""), ...options);
  }
  const lately = recent ? ` Of the last ${recent}, ${wrong} really wrong.` : "";
  byId("progress").textContent = `${decided} reviewed.${lately}`;
}

/** A photo that came as bytes may have no name, so every row asks for one. */
const hideIfUnnamed = ({ target }) => (target.hidden = !target.alt);

function card(row, place) {
  const button = (action, name, step) =>
    element("button", { ariaPressed: row.action === action, onclick: () => inTurn(step) }, name);
  const support = row.support == null ? row.error : `support ${percent(row.support)}`;
  const made = element(
    "article",
    { className: `card row verdict ${row.error ? "" : row.label}` },
    element("img", { src: `rows/${row.number}/photo`, alt: row.image ?? "", onerror: hideIfUnnamed }),
    element(
      "div",
      {},
      element("p", {}, element("span", { className: "word" }, WORDS[row.label]), `, ${support}`),
      markedClaim(row.text ?? row.claim ?? "", row.text ? [] : row.failed_words),
      row.text && element("p", { className: "hint" }, `Was: ${row.claim}`),
      row.premise && element("p", { className: "hint" }, `Premise: ${row.premise}`),
      element(
        "div",
        { className: "buttons" },
        button("keep", "Keep", () => decide(place, "keep")),
        button("drop", "Drop", () => decide(place, "drop")),
        button("edit", "Edit", () => edit(place)),
        element("strong", {}, DONE[row.action]),
      ),
    ),
  );
  made.dataset.action = row.action ?? "";
  return made;
}

function select(place) {
  current = Math.max(0, Math.min(place, page.rows.length - 1));
  const cards = [...byId("rows").children];
  cards.forEach((one, n) => one.classList.toggle("current", n === current));
  cards[current]?.scrollIntoView({ block: "nearest" });
}

async function moveTo(place) {
  if (place < 0 && page.start > 0) await load(page.start - page.size, page.size - 1);
  else if (place >= page.size && page.start + page.size < page.total) await load(page.start + page.size, 0);
  else select(place);
}

async function decide(place, action, text = null) {
  const row = page.rows[place];
  if (!row) return;
  showProgress(await ask("PUT", `rows/${row.number}`, { action, text }));
  history.push({ ...row, start: page.start, place, filter: byId("filter").value });
  Object.assign(row, { action, text });
  byId("rows").children[place].replaceWith(card(row, place));
  await moveTo(place + 1);
}

async function undo() {
  const before = history.at(-1);
  if (!before) return;
  await ask("PUT", `rows/${before.number}`, { action: before.action, text: before.text });
  history.pop();
  byId("filter").value = before.filter;
  await load(before.start, before.place);
}

function edit(place) {
  const row = page.rows[place];
  const shown = byId("rows").children[place]?.querySelector(".claim");
  if (!shown) return;
  select(place);
  const box = element("textarea", { value: row.text ?? row.claim ?? "", ariaLabel: "Caption" });
  const hint = element("p", { className: "hint" }, "Enter saves, and Escape cancels.");
  const editor = element("div", {}, box, hint);
  box.onkeydown = (event) => {
    if (event.key === "Escape") editor.replaceWith(shown);
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    box.blur();
    inTurn(() => decide(place, "edit", box.value));
  };
  shown.replaceWith(editor);
  box.focus();
}

const KEYS = {
  k: () => decide(current, "keep"),
  d: () => decide(current, "drop"),
  e: () => edit(current),
  u: undo,
  arrowup: () => moveTo(current - 1),
  arrowdown: () => moveTo(current + 1),
};
onShortcut((key) => key in KEYS && inTurn(KEYS[key]));
byId("filter").onchange = ({ target }) => {
  target.blur();
  inTurn(() => load());
};
byId("previous").onclick = () => inTurn(() => load(Math.max(0, page.start - page.size), 0));
byId("next").onclick = () => inTurn(() => load(page.start + page.size, 0));
inTurn(() => load());
