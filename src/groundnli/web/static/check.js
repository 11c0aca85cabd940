// The form of the check page.

import { ask, attempt, button, byId, complain, fill, hint, say, send } from "./common.js";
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
    premise:
      "The museum opened in 1931 in a former mill. It holds 4,000 looms and tools. " +
      "Entry is free on Sundays. A new wing is to open next spring.",
    claims: "The museum is in an old mill. It opened in 1952. Its café serves lunch.",
  },
  "sources that disagree": {
    photo: "flower",
    premise: "A close-up of a blue flower.",
    claims: "The flower is orange.",
  },
};
const FIELDS = ["claims", "question", "premise"];

const judge = ask("GET", "v1/health");
let photo = null;
let running = new AbortController();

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
  stop();
  if (byId("result").hasChildNodes())
    fill(byId("result"), hint("Something has changed. Check again."));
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
  const [text, question, premise] = FIELDS.map((id) => byId(id).value);
  if (!text.trim()) throw new Error("Type a claim to check.");
  fill(byId("result"));
  const cuts = (await judge).parts;
  const claims = cuts ? [text] : text.split("\n").filter((line) => line.trim());
  const form = formOf({ claims, question, premise, sentences: !cuts, repair: true });
  const { verdicts } = await ask("POST", "v1/check", form, { signal });
  const toExplain = (part) =>
    formOf({ question }, cuts ? { claim: text, part: part.start } : { claim: part.claim, premise });
  const parts = cuts ? (verdicts[0].parts ?? []) : partsOfSentences(text, verdicts);
  showResult({
    text,
    premise,
    parts,
    whole: cuts && verdicts[0],
    toExplain: photo && toExplain,
    signal,
  });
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
  const form = formOf({ premise: byId("premise").value, label, n: 3 });
  const { sentences } = await ask("POST", "v1/generate", form, { signal });
  const typed = byId("claims").value.trim();
  const fresh = sentences.find((sentence) => !typed.includes(sentence.text));
  if (!fresh) throw new Error("No new sentence passed the check.");
  byId("claims").value = `${typed}\n${fresh.text}`.trim();
  dropResult();
}

async function runExample(example, signal) {
  const name = `${example.photo}.jpg`;
  const content =
    example.photo && (await (await send("GET", `examples/${name}`, null, { signal })).blob());
  for (const id of FIELDS) byId(id).value = example[id] ?? "";
  choosePhoto(content ? new File([content], "An example") : null);
  byId("form").requestSubmit();
}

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
  // A word processor adds a picture of the copied text, which must not replace a photo.
  if (!(text && photo && target.matches("textarea"))) choosePhoto(file);
  if (text && !target.matches("textarea"))
    byId("claims").value = `${byId("claims").value}\n${text}`.trim();
});
byId("question").oninput = byId("premise").oninput = dropResult;
// The marks stay while their text is being mended.
byId("claims").oninput = () => (byId("earlier") ? (byId("earlier").hidden = false) : dropResult());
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
attempt(async () => {
  const { sources } = await judge;
  for (const [name, example] of Object.entries(EXAMPLES)) {
    if (
      (example.photo && !sources.includes("image")) ||
      (example.premise && !sources.includes("premise"))
    )
      continue;
    byId("examples").append(
      button(name, () => start("Checking…", (signal) => runExample(example, signal))),
    );
  }
});
