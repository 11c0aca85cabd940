import { ask, attempt, byId, element, onShortcut, send } from "./common.js";

const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";
const ID_NAMES = ["prolific_pid", "workerid", "participant", "participant_id", "pid", "id"];

const inAddress = [...new URLSearchParams(location.search)];
const platformId = ID_NAMES.map((wanted) => inAddress.find(([name]) => name.toLowerCase() === wanted))
  .find(Boolean)?.[1] || null;
const storageKey = `groundnli-participant:${platformId ?? ""}`;
const asMe = () => ({ "X-Participant": localStorage.getItem(storageKey) ?? "" });

let about;
let screen;
let busy = false;

function show(section) {
  for (const id of ["welcome", "trial", "end"]) byId(id).hidden = id !== section;
}

async function once(step) {
  if (busy) return;
  busy = true;
  await attempt(step);
  busy = false;
}

async function showScreen() {
  const next = await ask("GET", "screen", null, asMe());
  const photo = next.has_photo && (await (await send("GET", "photo", null, asMe())).blob());
  screen = next;
  if (screen.code) {
    byId("code").textContent = screen.code;
    return show("end");
  }
  const named = (name, text) =>
    element("p", { className: "claim" }, element("span", { className: "hint" }, `${name}\n`), text);
  const parts = [
    photo && element("img", { src: URL.createObjectURL(photo), alt: "The photo" }),
    screen.premise && named("Description", screen.premise),
    named("Sentence", screen.sentence),
  ];
  byId("shown").replaceChildren(...parts.filter(Boolean));
  byId("question").textContent = screen.question;
  byId("place").textContent = `${screen.position + 1} of ${screen.total}`;
  Object.assign(byId("bar"), { max: screen.total, value: screen.position });
  byId("choices").replaceChildren(...about.choices.map(choiceButton));
  show("trial");
  scrollTo(0, 0);
}

function choiceButton({ name, meaning, example }, place) {
  const explained = [meaning, example && `Example: ${example}`].filter(Boolean).join(" ");
  const button = element(
    "button",
    { value: name },
    KEYS[place] && element("kbd", {}, KEYS[place]),
    ` ${name.replaceAll("_", " ")}`,
    explained && element("span", { className: "hint" }, explained),
  );
  if (about.kind === "tagging") button.ariaPressed = false;
  button.onclick = () => {
    if (about.kind === "tagging") button.ariaPressed = button.ariaPressed !== "true";
    else answer([name]);
  };
  return button;
}

function answer(chosen) {
  return once(async () => {
    await send("POST", "answer", { position: screen.position, chosen }, asMe());
    await showScreen();
  });
}

byId("submit").onclick = () =>
  answer([...document.querySelectorAll("[aria-pressed=true]")].map((button) => button.value));

byId("agree").onclick = () =>
  once(async () => {
    const { token } = await ask("POST", "join", { platform_id: platformId });
    localStorage.setItem(storageKey, token);
    await showScreen();
  });

onShortcut((key, event) => {
  if (byId("trial").hidden || event.repeat) return false;
  const submits = key === "enter" && about.kind === "tagging";
  const button = submits ? byId("submit") : key.length === 1 && byId("choices").children[KEYS.indexOf(key)];
  if (button) button.click();
  return Boolean(button);
});

once(async () => {
  about = await ask("GET", "about");
  byId("instructions").textContent = about.instructions;
  byId("consent").textContent = about.consent;
  byId("submit").hidden = about.kind !== "tagging";
  if (!localStorage.getItem(storageKey)) return show("welcome");
  await showScreen().catch((error) => {
    if (error.status !== 401) throw error;
    show("welcome");
  });
});
