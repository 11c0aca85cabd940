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
  say,
  send,
} from "./common.js";
import { Places } from "./places.js";

const KEYS = "1234567890abcdefghijklmnopqrstuvwxyz";

const LOADING_MS = 20_000;

let about, places, token, screen;
/** The places that there were when Welcome came up. */
let placesSeen = [];
let busy = false;
let pressed = -Infinity;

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
  const [next, photo] = await nextScreen();
  // A screen that came up within a double press could be answered by its second half.
  await new Promise((done) => setTimeout(done, pressed + DOUBLE_CLICK_MS - performance.now()));
  screen = next;
  if (screen.code) return showEnd();
  remember({ token });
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
    isLacking ? button("Skip this item", skip) : screen.choices.map(choiceButton),
  );
  byId("question").textContent = isLacking ? "Please go on to the next." : screen.question;
  byId("place").textContent = `${screen.position + 1} of ${screen.total}`;
  Object.assign(byId("bar"), { max: screen.total, value: screen.position });
  nameSubmit();
  show("trial");
}

async function nextScreen() {
  const options = { headers: asMe(), signal: AbortSignal.timeout(LOADING_MS) };
  const slow = setTimeout(() => say("Loading…"), 1000);
  try {
    const next = await ask("GET", "screen", null, options);
    return [next, next.has_photo && (await photoAt(next.position, options))];
  } catch (error) {
    show("stalled");
    throw error.status ? error : new Error("The server did not answer.");
  } finally {
    clearTimeout(slow);
    say("");
  }
}

/** It outlasts a reload of this page, and nothing else. */
const remember = (state) => history.replaceState(state && { [places.key]: state }, "");

async function photoAt(position, options) {
  try {
    const content = await (await send("GET", `photo?position=${position}`, null, options)).blob();
    const picture = element("img", { src: URL.createObjectURL(content), alt: "The photo" });
    await picture.decode();
    return picture;
  } catch (error) {
    if (error.status !== 404) throw error;
  }
}

/** With no id, a code is shown in one tab only: the next person may sit down at another. */
function showEnd() {
  const isOwed = places.tokens.includes(token) || history.state?.[places.key]?.hasCode;
  if (!about.platform_id && !isOwed) return showWelcome();
  if (!about.platform_id) places.remove(token);
  remember({ token, hasCode: true });
  byId("code").textContent = screen.code;
  byId("hand-over").hidden = Boolean(about.platform_id);
  show("end");
}

function showWelcome() {
  [token, placesSeen, byId("code").textContent] = [null, places.tokens, ""];
  remember(null);
  show("welcome");
}

/** Offers each place that this browser holds, or else a new start. */
async function offerPlaces() {
  const begun = [];
  for (const own of places.tokens) {
    const at = await screenOf(own);
    if (!at) continue;
    const where = at.code ? "to my completion code" : `from item ${at.position + 1} of ${at.total}`;
    begun.push(button(`Yes, go on ${where}`, () => once(() => goOn(own))));
    if (about.platform_id) return goOn(own);
  }
  if (!begun.length) return showWelcome();
  fill(byId("begun"), begun.toReversed());
  show("back");
}

function goOn(own) {
  token = own;
  return showScreen();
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
    nameSubmit();
  };
  return own;
}

const nameSubmit = () =>
  (byId("submit").textContent = chosenTags().length ? "Next (Enter)" : "None of these apply");

function answer(chosen) {
  return once(async () => {
    try {
      await save("POST", "answer", { position: screen.position, chosen }, asMe());
    } catch (error) {
      // It was answered in another tab, or its choices have been renamed.
      if ([409, 422].includes(error.status)) await showScreen();
      throw error;
    }
    await showScreen();
  });
}

/** Nothing, if the study does not know the token: another may have been served at this address. */
async function screenOf(own) {
  try {
    return own && (await ask("GET", "screen", null, { headers: { "X-Participant": own } }));
  } catch (error) {
    if (error.status !== 401) throw error;
  }
}

async function showTexts() {
  about = await ask("GET", `about${location.search}`);
  for (const own of document.querySelectorAll(".instructions"))
    own.textContent = about.instructions;
  byId("consent").textContent = about.consent;
  byId("submit").hidden = about.kind !== "tagging";
  byId("shown").classList.toggle("staying", about.kind === "tagging");
}

async function begin() {
  await showTexts();
  places = new Places(about);
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const own = isReload && history.state?.[places.key]?.token;
  if (await screenOf(own)) return goOn(own);
  remember(null);
  await offerPlaces();
}

async function join() {
  // Someone has begun in another tab meanwhile, who may or may not be this person.
  if (places.tokens.some((own) => own !== token && !placesSeen.includes(own))) return offerPlaces();
  places.add((token ??= randomId())); // So that trying again makes no second participant.
  const { platform_id, consent_hash } = about;
  const response = await save("POST", "join", { platform_id, consent_hash, token }).catch(
    async (error) => {
      if (error.status === 409) await showTexts();
      throw error;
    },
  );
  places.add((token = (await response.json()).token));
  await showScreen();
}

byId("agree").onclick = () => once(join);
byId("retry").onclick = () => once(showScreen);
byId("submit").onclick = () => answer(chosenTags());
for (const own of document.querySelectorAll(".anew")) own.onclick = showWelcome;
// The Back button may bring back the page as it was left, with a code on it.
onpageshow = ({ persisted }) => persisted && !about.platform_id && once(offerPlaces);
onpagehide = () => about?.platform_id || (byId("code").textContent = "");
addEventListener("click", ({ detail, timeStamp }) => detail && (pressed = timeStamp), true);
document.onvisibilitychange = () => {
  if (document.hidden || byId("trial").hidden) return;
  once(async () => {
    const { position } = await ask("GET", "screen", null, { headers: asMe() });
    if (position !== screen.position) await showScreen();
  });
};

onShortcut((key, { repeat, target, timeStamp }) => {
  if (byId("trial").hidden || repeat) return false;
  if (key === "enter") {
    // Once a tag is chosen, Enter goes on, as the button then says. Space chooses more.
    const goesOn = target.closest("#choices") && chosenTags().length;
    if (about.kind !== "tagging" || (target.closest("button, summary") && !goesOn)) return false;
    byId("submit")[chosenTags().length ? "click" : "focus"]();
    return true;
  }
  const own = key.length === 1 && byId("choices").children[KEYS.indexOf(key)];
  if (own && !busy) {
    pressed = timeStamp;
    own.click();
  }
  return Boolean(own);
});

once(begin);
