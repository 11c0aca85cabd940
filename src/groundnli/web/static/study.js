import {
  DOUBLE_CLICK_MS,
  ask,
  attempt,
  button,
  byId,
  complain,
  element,
  fill,
  onShortcut,
  randomId,
  save,
  send,
} from "./common.js";

const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";

let about, storageKey, token, screen;
let busy = false;
let clicked = -Infinity;

const asMe = () => ({ "X-Participant": token ?? "" });
const chosenTags = () =>
  [...document.querySelectorAll("[aria-pressed=true]")].map((own) => own.value);

function show(section) {
  for (const own of document.querySelectorAll("section")) own.hidden = own.id !== section;
  byId(section).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function once(step) {
  if (busy) return;
  busy = true;
  complain("");
  await attempt(step);
  busy = false;
}

async function showScreen() {
  const next = await ask("GET", "screen", null, { headers: asMe() });
  const photo = next.has_photo && (await photoAt(next.position));
  // A screen that came up within a double click could be answered by its second half.
  await new Promise((done) => setTimeout(done, clicked + DOUBLE_CLICK_MS - performance.now()));
  screen = next;
  // It outlasts a reload, but is not there for the next person who opens the link.
  history.replaceState({ [storageKey]: token }, "");
  if (screen.code) return showEnd();
  const named = (name, text) =>
    element("p", { className: "claim" }, element("span", { className: "hint" }, `${name}\n`), text);
  const isLacking = screen.has_photo && !photo;
  const premise = screen.premise && named("Description", screen.premise);
  const skip = () =>
    once(() => save("POST", "skip", { position: screen.position }, asMe()).then(showScreen));
  fill(
    byId("shown"),
    isLacking
      ? "The photo of this item is missing, which is not your fault."
      : [photo, premise, named("Sentence", screen.sentence)],
  );
  fill(
    byId("choices"),
    isLacking ? button("Skip this item", skip) : about.choices.map(choiceButton),
  );
  byId("question").textContent = isLacking ? "Please go on to the next." : screen.question;
  byId("place").textContent = `${screen.position + 1} of ${screen.total}`;
  Object.assign(byId("bar"), { max: screen.total, value: screen.position });
  nameSubmit();
  show("trial");
}

async function photoAt(position) {
  try {
    const content = await (
      await send("GET", `photo?position=${position}`, null, { headers: asMe() })
    ).blob();
    const picture = element("img", { src: URL.createObjectURL(content), alt: "The photo" });
    await picture.decode();
    return picture;
  } catch (error) {
    if (error.status !== 404) throw error;
  }
}

function showEnd() {
  if (!about.platform_id && localStorage.getItem(storageKey) === token)
    localStorage.removeItem(storageKey);
  byId("code").textContent = screen.code;
  byId("hand-over").hidden = Boolean(about.platform_id);
  show("end");
}

function choiceButton({ name, meaning, example }, place) {
  const explained = [meaning, example && `Example: ${example}`].filter(Boolean).join(" ");
  const own = element(
    "button",
    { value: name },
    KEYS[place] && element("kbd", {}, KEYS[place]),
    ` ${name.replaceAll("_", " ")}`,
    explained && element("span", { className: "hint" }, explained),
  );
  if (about.kind === "tagging") own.ariaPressed = false;
  own.onclick = ({ detail }) => {
    if (about.kind !== "tagging") return answer([name]);
    if (busy || detail > 1) return;
    own.ariaPressed = own.ariaPressed !== "true";
    if (detail) byId("trial").focus({ preventScroll: true }); // Or Enter would take the tag back.
    nameSubmit();
  };
  return own;
}

const nameSubmit = () =>
  (byId("submit").textContent = chosenTags().length ? "Next (Enter)" : "None of these apply");

function answer(chosen) {
  return once(async () => {
    await save("POST", "answer", { position: screen.position, chosen }, asMe());
    await showScreen().catch((error) => {
      throw new Error(
        `Your answer is saved, but the next item did not come. Reload the page. ${error.message}`,
      );
    });
  });
}

/** Whether the study knows this token. Another study may have been served at this address. */
async function tryToken(given) {
  token = given;
  try {
    return given && (await ask("GET", "screen", null, { headers: asMe() }));
  } catch (error) {
    if (error.status !== 401) throw error;
  }
}

async function begin() {
  about = await ask("GET", `about${location.search}`);
  storageKey = `groundnli-participant:${about.id}:${about.platform_id ?? ""}`;
  for (const own of document.querySelectorAll(".instructions"))
    own.textContent = about.instructions;
  byId("consent").textContent = about.consent;
  byId("submit").hidden = about.kind !== "tagging";
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (isReload && (await tryToken(history.state?.[storageKey]))) return showScreen();
  const firstReleaseKey = `groundnli-participant:${about.platform_id ?? ""}`;
  const known = await tryToken(
    localStorage.getItem(storageKey) ?? localStorage.getItem(firstReleaseKey),
  );
  if (known && about.platform_id) await showScreen();
  else if (known && !known.code) show("back");
  else {
    if (known) localStorage.removeItem(storageKey);
    show("welcome");
  }
}

byId("agree").onclick = () =>
  once(async () => {
    localStorage.setItem(storageKey, (token = localStorage.getItem(storageKey) ?? randomId()));
    ({ token } = await (
      await save("POST", "join", { platform_id: about.platform_id, token })
    ).json());
    localStorage.setItem(storageKey, token);
    await showScreen();
  });
byId("resume").onclick = () => once(showScreen);
byId("submit").onclick = () => answer(chosenTags());
for (const own of document.querySelectorAll(".anew")) {
  own.onclick = () => {
    localStorage.removeItem(storageKey);
    history.replaceState(null, "");
    show("welcome");
  };
}
addEventListener("click", ({ detail, timeStamp }) => detail && (clicked = timeStamp), true);
document.onvisibilitychange = () => {
  if (document.hidden || byId("trial").hidden) return;
  once(async () => {
    const { position } = await ask("GET", "screen", null, { headers: asMe() });
    if (position !== screen.position) await showScreen();
  });
};

onShortcut((key, { repeat, target }) => {
  if (byId("trial").hidden || repeat) return false;
  if (key === "enter") {
    if (about.kind !== "tagging" || target.closest("button, summary")) return false;
    byId("submit")[chosenTags().length ? "click" : "focus"]();
    return true;
  }
  const own = key.length === 1 && byId("choices").children[KEYS.indexOf(key)];
  if (own) own.click();
  return Boolean(own);
});

once(begin);
