import { WORDS, ask, attempt, byId, element, markedClaim, markedParts, percent, send } from "./common.js";

const SOURCES = { image: "The photo", premise: "Your text" };
let photo = null;

function choosePhoto(file) {
  photo = file ?? null;
  URL.revokeObjectURL(byId("preview").src);
  if (photo) byId("preview").src = URL.createObjectURL(photo);
  else byId("photo").value = "";
  byId("preview").hidden = byId("remove").hidden = !photo;
  byId("invitation").textContent = photo ? photo.name : "Drop, paste or pick a photo";
  byId("verdicts").replaceChildren();
}

function formOf(sources, ...fields) {
  const form = new FormData();
  if (sources.photo) form.append("image", sources.photo);
  for (const [name, value] of [["premise", sources.premise], ...fields]) form.append(name, value);
  return form;
}

const currentSources = () => ({
  photo,
  premise: byId("premise").value,
  question: byId("question").value,
});

async function whileBusy(message, work) {
  if (byId("status").textContent) return;
  byId("status").textContent = message;
  await attempt(work);
  byId("status").textContent = "";
}

function check() {
  return whileBusy("Checking…", async () => {
    const text = byId("claims").value;
    if (!text.trim()) throw new Error("Type a claim to check.");
    const sources = currentSources();
    byId("verdicts").replaceChildren();
    // A judge that cuts claims can tell a wrapped line from a new claim.
    const { parts } = await ask("GET", "v1/health");
    const claims = parts ? [text] : text.split("\n").filter((line) => line.trim());
    const fields = [["question", sources.question], ...claims.map((claim) => ["claims", claim])];
    const form = formOf(sources, ["sentences", true], ...fields);
    const { verdicts } = await ask("POST", "v1/check", form);
    if (sources.photo !== photo) return;
    const sentences = verdicts.flatMap((verdict) => verdict.sentences ?? [verdict]);
    byId("verdicts").replaceChildren(...sentences.map((verdict) => card(verdict, sources)));
  });
}

function suggest(label) {
  return whileBusy("Writing… The first time, this loads a model.", async () => {
    const form = formOf(currentSources(), ["label", label], ["n", 3]);
    const { sentences } = await ask("POST", "v1/generate", form);
    const typed = byId("claims").value.trim();
    const fresh = sentences.find((sentence) => !typed.includes(sentence.text));
    if (!fresh) throw new Error("No new sentence passed the check.");
    byId("claims").value = `${typed}\n${fresh.text}`.trim();
  });
}

function card(verdict, sources) {
  const claim = verdict.parts
    ? markedParts(verdict.claim, verdict.parts, verdict.start)
    : markedClaim(verdict.claim, verdict.failed_words);
  if (verdict.parts?.every((part) => part.kind === "comment")) {
    const heading = element("h2", { className: "word" }, "Comment, not checked");
    return element("article", { className: "card verdict" }, heading, claim);
  }
  const label = verdict.label ?? "error";
  const said = Object.entries(verdict.evidence ?? {}).map(([source, probabilities]) => {
    const [top, share] = Object.entries(probabilities).sort((a, b) => b[1] - a[1])[0];
    return `${SOURCES[source]}: ${WORDS[top].toLowerCase()} (${percent(share)}).`;
  });
  const failed = verdict.failed_words?.join(", ");
  return element(
    "article",
    { className: `card verdict ${verdict.label ?? ""}` },
    element("h2", { className: "word" }, WORDS[label]),
    claim,
    verdict.conflict && element("p", { className: "error" }, "The photo and your text disagree."),
    verdict.error && element("p", { className: "error" }, verdict.error),
    Object.entries(verdict.probabilities ?? {}).map(bar),
    element("p", { className: "hint" }, said.join(" "), failed && ` Least supported: ${failed}.`),
    sources.photo && verdict.probabilities && explainer(verdict.claim, sources),
  );
}

function bar([label, share]) {
  const fill = element("div", { className: "fill" });
  fill.style.width = percent(share);
  const track = element("div", { className: "track" }, fill);
  const cells = [element("span", {}, WORDS[label]), track, element("span", {}, percent(share))];
  return element("div", { className: `bar ${label}` }, cells);
}

function explainer(claim, sources) {
  const button = element("button", { type: "button" }, "Where did it look?");
  const place = element("div", {}, button);
  button.onclick = async () => {
    const progress = element("progress", { ariaLabel: "Hiding each part of the photo in turn" });
    button.disabled = true;
    place.append(progress);
    await attempt(async () => {
      const form = formOf(sources, ["claim", claim], ["question", sources.question]);
      const response = await send("POST", "v1/explain", form);
      for await (const { done, total, overlay } of jsonLines(response)) {
        if (!overlay) Object.assign(progress, { max: total, value: done });
        else place.replaceChildren(...overlayWithCaption(overlay));
      }
    });
    progress.remove();
    button.disabled = false;
  };
  return place;
}

function overlayWithCaption(jpeg) {
  return [
    element("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "Where it looked" }),
    element("p", { className: "hint" }, "Hiding the orange parts changes the verdict most."),
  ];
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function takeFile(event, transfer) {
  if (!transfer.files.length) return;
  event.preventDefault();
  choosePhoto(transfer.files[0]);
}

byId("photo").onchange = ({ target }) => target.files.length && choosePhoto(target.files[0]);
byId("preview").onerror = () => (byId("preview").hidden = true);
byId("remove").onclick = () => choosePhoto(null);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => takeFile(event, event.dataTransfer);
document.addEventListener("paste", (event) => takeFile(event, event.clipboardData));
byId("form").onsubmit = (event) => {
  event.preventDefault();
  check();
};
byId("form").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) check();
};
for (const button of document.querySelectorAll("[data-suggest]")) {
  button.onclick = () => suggest(button.dataset.suggest);
}
