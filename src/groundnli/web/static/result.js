// The result on the check page: the marked text, and what is known of the chosen part.

import {
  MEANINGS,
  WORDS,
  attempt,
  button,
  byId,
  complain,
  counted,
  element,
  fill,
  hint,
  percent,
  send,
} from "./common.js";
import { highlighted, kindOf, legend, markedText, slice } from "./marks.js";

const SOURCES = { image: "The photo", premise: "Your text" };
const CONTEXT = 60;

export function showResult(result) {
  const { text, parts, whole, warnings = [] } = result;
  const detail = element("div", { id: "detail", ariaLive: "polite" });
  const details = new Map(); // So that an overlay is still there on coming back to its part.
  const choose = (part) => {
    if (!details.has(part)) details.set(part, detailOf(part, result));
    fill(detail, details.get(part));
    marked.querySelectorAll(".part").forEach((own, n) => (own.ariaPressed = parts[n] === part));
  };
  const marked = markedText(text, parts, (part) => ({
    role: "button",
    tabIndex: 0,
    title: WORDS[kindOf(part)],
    ariaLabel: `${WORDS[kindOf(part)]}: ${slice(text, part.start, part.end)}`,
    onclick: () => {
      choose(part);
      detail.firstChild.firstChild.scrollIntoView({ block: "nearest" });
    },
    onkeydown: (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      event.target.click();
    },
  }));
  const present = Object.keys(WORDS).filter((kind) => parts.some((part) => kindOf(part) === kind));
  const counts = present.map((kind) => [kind, parts.filter((own) => kindOf(own) === kind).length]);
  const conflicts = parts.filter((part) => part.conflict).length;
  fill(
    byId("result"),
    element(
      "div",
      { className: "card" },
      element(
        "p",
        { id: "earlier", className: "error", hidden: true },
        "This is about the text before you changed it.",
      ),
      whole && element("h2", {}, "As a whole: ", word(whole.label)),
      conflicts > 0 &&
        warning(`The photo and your text disagree about ${counted(conflicts, "part")}.`),
      warnings.map(warning),
      marked,
      legend(present, Object.fromEntries(counts)),
      whole?.repaired && repair(whole.repaired),
    ),
    detail,
  );
  const support = (part) =>
    part.probabilities?.entailment ?? (part.label === "entailment" || !part.label);
  if (parts.length) choose(parts.toSorted((a, b) => support(a) - support(b))[0]);
  if (byId("claims").value !== text) return; // Someone is typing.
  byId("result").focus({ preventScroll: true });
  const isUnderForm = byId("result").offsetTop > byId("form").offsetTop;
  byId("result").firstChild.scrollIntoView({ block: isUnderForm ? "start" : "nearest" });
}

const word = (kind) => element("span", { className: `word ${kind}` }, WORDS[kind]);
const warning = (text) => element("p", { className: "error" }, text);

function repair(text) {
  const shown = element("p", { id: "repaired", className: "prose" }, text);
  const copy = button("Copy the repaired text", async () => {
    folded.open = true;
    getSelection().selectAllChildren(shown);
    // Served to another machine without TLS, a page has no clipboard of the newer kind.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    if (copied || document.execCommand("copy")) copy.textContent = "Copied";
    else complain("The browser does not allow copying. The text is selected: press Ctrl+C.");
  });
  const folded = element("details", {}, element("summary", {}, "Without its false parts"), shown);
  return [folded, element("div", { className: "buttons" }, copy)];
}

function detailOf(part, { text, premise, toExplain, signal }) {
  const said = Object.entries(part.evidence ?? {}).map(([source, probabilities]) => {
    const [top, share] = Object.entries(probabilities).sort((a, b) => b[1] - a[1])[0];
    // As in the terminal, a source takes a side only if that is more likely than not.
    const stance = share > 0.5 ? top : "neutral";
    const figure =
      stance === "neutral" ? `support ${percent(probabilities.entailment)}` : percent(share);
    return element("p", {}, `${SOURCES[source]}: `, word(stance), ` (${figure})`);
  });
  const failed = (part.failed ?? []).map((span) => slice(text, ...span)).join(", ");
  return element(
    "article",
    { className: `card verdict ${kindOf(part)}` },
    element("h2", {}, word(kindOf(part)), `: ${slice(text, part.start, part.end)}`),
    !part.probabilities && hint(`This means: ${MEANINGS[kindOf(part)]}.`),
    part.error && warning(part.error),
    Object.entries(part.probabilities ?? {}).map(bar),
    part.conflict && warning("The photo and your text disagree about this."),
    said,
    failed && hint(`Least supported: ${failed}`),
    part.passages && passage(premise, part.passages[0], part.rests_on ?? []),
    print((part.rests_on ?? []).filter((place) => place.print)),
    toExplain && part.probabilities && explainer(toExplain(part), signal),
  );
}

function passage(premise, [start, end], places) {
  const around = [Math.max(0, start - CONTEXT), end + CONTEXT];
  const [before, after] = [around[0] > 0, slice(premise, around[1])].map((more) => more && "…");
  const quoted = element(
    "blockquote",
    {},
    before,
    highlighted(premise, [[start, end]], around),
    after,
  );
  const names = places.map(({ passage, field }) =>
    [passage && `passage ${passage}`, field && `the field ${field}`].filter(Boolean).join(", "),
  );
  const where = names.filter(Boolean).join("; ");
  return [hint(where ? `It was checked against ${where}:` : "The nearest passage:"), quoted];
}

/** The lines that were read in the photo, each with a frame around it. */
function print(places) {
  if (!places.length) return null;
  const frames = places.map(({ box: [left, top, right, bottom] }) => {
    const frame = element("div");
    frame.style.inset = [top, 1 - right, 1 - bottom, left].map((n) => `${100 * n}%`).join(" ");
    return frame;
  });
  const photo = element("img", { src: byId("preview").src, alt: "Where the print is" });
  return [
    hint("The print that was read:"),
    element("blockquote", {}, places.map((place) => place.print).join("\n")),
    !byId("preview").hidden && element("div", { className: "located" }, photo, frames),
  ];
}

function bar([label, share]) {
  const filled = element("div", { className: "fill" });
  filled.style.width = percent(share);
  const track = element("div", { className: "track" }, filled);
  const cells = [element("span", {}, WORDS[label]), track, element("span", {}, percent(share))];
  return element("div", { className: `bar ${label}` }, cells);
}

/** One button starts it and cancels it, so that the focus stays where it is. */
function explainer(form, outdated) {
  const shown = element("div", { ariaLive: "off" });
  let running = null;
  const toggle = button("Where did it look?", async ({ detail }) => {
    if (detail > 1) return;
    if (running) return running.abort();
    running = new AbortController();
    toggle.textContent = "Cancel";
    complain("");
    await attempt(() => explain(form, shown, AbortSignal.any([outdated, running.signal])));
    if (shown.querySelector("progress")) fill(shown);
    [running, toggle.textContent] = [null, "Where did it look?"];
  });
  return [element("div", { className: "buttons" }, toggle), shown];
}

async function explain(form, shown, signal) {
  const doing = "Hiding each region of the photo in turn";
  const progress = element("progress", { ariaLabel: doing });
  fill(shown, hint(`${doing}…`), progress);
  shown.scrollIntoView({ block: "nearest" });
  const response = await send("POST", "v1/explain", form, { signal });
  const began = performance.now();
  for await (const { done, total, overlay, matters } of jsonLines(response)) {
    if (matters === false)
      return fill(shown, hint("No one region matters: hiding any changes the verdict little."));
    if (overlay) {
      const onload = () => shown.scrollIntoView({ block: "nearest" });
      const picture = element("img", {
        src: `data:image/jpeg;base64,${overlay}`,
        alt: "Where it looked",
        onload,
      });
      return fill(shown, picture, hint("Hiding the orange regions changes the verdict most."));
    }
    const left = Math.ceil((((performance.now() - began) / done) * (total - done)) / 1000);
    Object.assign(progress, { max: total, value: done });
    fill(
      shown,
      hint(`${doing}: ${done} of ${total}, about ${counted(left, "second")} left.`),
      progress,
    );
  }
  throw new Error("The server stopped before it had finished.");
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const next = () =>
    reader
      .read()
      .catch((error) => (error.name === "AbortError" ? Promise.reject(error) : { done: true }));
  let unfinished = "";
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
