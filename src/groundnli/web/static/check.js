// The form of the check page.

import { ask, attempt, button, byId, complain, element, fill, hint, say, send } from "./common.js";
import { asPart, lengthOf } from "./marks.js";
import { showResult } from "./result.js";

const EXAMPLES = {
  "a long answer": {
    photo: "china",
    question: "Describe this photo.",
    claims:
      "The image shows a tall red pagoda beside a lake. Trees grow around it, while two boys play " +
      "football in front. A yellow bus is parked nearby. The scene feels calm and timeless.",
  },
  "a short answer": { photo: "flower", question: "Is there a bee on the flower?", claims: "Yes" },
  "a summary": {
    passages: [
      "The museum opened in 1931 in a former mill. It holds 4,000 looms and tools.",
      "Entry is free on Sundays. A new wing is to open next spring.",
    ],
    claims: "The museum is in a former mill [1]. It opened in 1952 [1]. Its café serves lunch.",
  },
  "a record": {
    passages: ['{"order": "B-2207", "total_eur": 31.5, "shipped": true}'],
    claims: "Order B-2207 has shipped. The total is $31.50.",
  },
  "sources that disagree": {
    photo: "flower",
    passages: ["A close-up of a blue flower."],
    claims: "The flower is orange.",
  },
};
const LONGEST_TO_SUGGEST_FROM = 400;
const MOST_SUGGESTIONS = 50;

let judge = null;
let photo = null;
let running = new AbortController();
/** Ends what a result has under way, once that result is gone. */
let shown = new AbortController();
let suggested = 0;
let beforeExample = null;

const passageBoxes = () => [...byId("passages").children];
const entered = () => ({
  photo,
  claims: byId("claims").value,
  question: byId("question").value,
  passages: passageBoxes().map((box) => box.value),
});

function enter({ photo, claims = "", question = "", passages = [""] }) {
  Object.entries({ claims, question }).forEach(([id, text]) => (byId(id).value = text));
  fill(byId("passages"), byId("premise"));
  passages.forEach((text, n) => ((n ? addPassage() : byId("premise")).value = text));
  choosePhoto(photo ?? null);
}

function addPassage() {
  const ariaLabel = `Passage ${passageBoxes().length + 1}`;
  return byId("passages").appendChild(
    element("textarea", { rows: 2, ariaLabel, placeholder: ariaLabel }),
  );
}

/** Asked again after a failure, so that the page works once the server does. */
async function knownJudge() {
  if (!judge) offerExamples((judge = await ask("GET", "v1/health")));
  return judge;
}

/** Ends whatever request is under way, and gives the signal for the next. */
function stop() {
  running.abort();
  running = new AbortController();
  say("");
  complain("");
  return running.signal;
}

function start(message, work) {
  const signal = stop();
  say(message);
  return attempt(() => work(signal)).then(() => signal.aborted || say(""));
}

function dropResult() {
  const wasChecking = byId("status").textContent === "Checking…";
  stop();
  if (wasChecking || byId("result").hasChildNodes())
    replaceResult(hint("Something has changed. Check again."));
}

function replaceResult(...content) {
  shown.abort();
  shown = new AbortController();
  fill(byId("result"), content);
}

function choosePhoto(file) {
  if (file?.size === 0) return complain(`${file.name} is empty, so it is not a photo.`);
  photo = file;
  URL.revokeObjectURL(byId("preview").src);
  if (photo) byId("preview").src = URL.createObjectURL(photo);
  byId("preview").hidden = byId("remove").hidden = !photo;
  byId("invitation").textContent = photo ? photo.name : "Drop, paste or pick a photo";
  dropResult();
}

function formOf(...fields) {
  const form = new FormData();
  if (photo) form.append("image", photo);
  // A form would turn each line break into two characters, and shift the offsets.
  form.append("json", new Blob([JSON.stringify(Object.assign({}, ...fields))]));
  return form;
}

async function check(signal) {
  const { claims: text, question, passages } = entered();
  if (!text.trim()) throw new Error("Type a claim to check.");
  replaceResult();
  const premise = passages.slice(1).some((own) => own.trim()) ? passages : passages[0];
  const cuts = (await knownJudge()).parts;
  const claims = cuts ? [text] : text.split("\n").filter((line) => line.trim());
  const form = formOf({ claims, question, premise, sentences: !cuts, repair: true });
  const { verdicts, warnings } = await ask("POST", "v1/check", form, { signal });
  const toExplain = (part) =>
    formOf({ question }, cuts ? { claim: text, part: part.start } : { claim: part.claim, premise });
  showResult({
    text,
    premise: verdicts[0].premise,
    parts: cuts ? (verdicts[0].parts ?? []) : partsOfSentences(text, verdicts),
    whole: cuts && verdicts[0],
    warnings,
    toExplain: photo && toExplain,
    signal: shown.signal,
  });
  byId("earlier").hidden = byId("claims").value === text;
}

function partsOfSentences(text, verdicts) {
  let end = 0;
  return verdicts
    .flatMap((verdict) => verdict.sentences ?? [verdict])
    .map((sentence) => {
      const at = Math.max(end, text.indexOf(sentence.claim, end));
      end = at + sentence.claim.length;
      return asPart(sentence, lengthOf(text.slice(0, at)));
    });
}

async function suggest(label, signal) {
  // The generator writes from a sentence or two, so it gets the first ones.
  const opening = byId("premise").value.slice(0, LONGEST_TO_SUGGEST_FROM);
  const isCut = opening.length === LONGEST_TO_SUGGEST_FROM;
  const premise = isCut ? opening.replace(/(?<=[.!?])\s[^.!?]*$/, "") : opening;
  const n = Math.min(MOST_SUGGESTIONS, suggested + 3);
  const { sentences } = await ask("POST", "v1/generate", formOf({ premise, label, n }), { signal });
  const typed = byId("claims").value.trim();
  const fresh = sentences.find((sentence) => !typed.includes(sentence.text));
  if (!fresh) throw new Error("It has no more to suggest. Type one, or change the sources.");
  suggested += 1;
  byId("claims").value = `${typed}\n${fresh.text}`.trim();
  dropResult();
}

async function runExample(example, signal) {
  const name = `${example.photo}.jpg`;
  const content =
    example.photo && (await (await send("GET", `examples/${name}`, null, { signal })).blob());
  const own = entered();
  const isExample = Object.values(EXAMPLES).some(({ claims }) => claims === own.claims);
  if (!isExample && (own.photo || own.claims || own.passages.join(""))) beforeExample = own;
  byId("restore").hidden = !beforeExample;
  enter({ ...example, photo: content && new File([content], "An example") });
  byId("form").requestSubmit();
}

function offerExamples({ sources }) {
  const fitting = Object.entries(EXAMPLES).filter(
    ([, { photo, passages }]) =>
      (!photo || sources.includes("image")) && (!passages || sources.includes("premise")),
  );
  const buttons = fitting.map(([name, example]) =>
    button(name, () => start("Checking…", (signal) => runExample(example, signal))),
  );
  fill(byId("examples"), byId("examples").firstChild, buttons);
}

byId("add").onclick = () => addPassage().focus();
byId("restore").onclick = () => {
  enter(beforeExample);
  [beforeExample, byId("restore").hidden] = [null, true];
  byId("claims").focus();
};
byId("photo").onchange = ({ target }) => {
  if (target.files.length) choosePhoto(target.files[0]);
  target.value = ""; // Or the same file could not be picked again.
};
byId("preview").onerror = () => (byId("preview").hidden = true);
byId("remove").onclick = () => {
  choosePhoto(null);
  byId("photo").focus();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  choosePhoto(event.dataTransfer.files[0]);
};
document.addEventListener("paste", ({ clipboardData, target }) => {
  const text = clipboardData.getData("text/plain");
  const [file] = clipboardData.files;
  if (!file) return;
  // A word processor adds a picture of the copied text, which is no photo.
  if (!text) choosePhoto(file);
  else if (!target.matches("textarea"))
    byId("claims").value = `${byId("claims").value}\n${text}`.trim();
});
byId("question").oninput = byId("passages").oninput = dropResult;
// The marks stay while their text is being mended.
byId("claims").oninput = () => byId("earlier")?.removeAttribute("hidden");
byId("form").onsubmit = (event) => {
  event.preventDefault();
  start("Checking…", check);
};
byId("form").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat)
    start("Checking…", check);
};
for (const own of document.querySelectorAll("[data-suggest]")) {
  const message = "Writing… The first time, this loads a model.";
  own.onclick = () => start(message, (signal) => suggest(own.dataset.suggest, signal));
}
attempt(knownJudge);
