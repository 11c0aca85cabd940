// Users' text only ever becomes text nodes: nothing here or in the pages writes HTML.

export const WORDS = {
  entailment: "Supported",
  neutral: "Can't tell",
  contradiction: "Contradicted",
  comment: "Comment",
  refusal: "Refusal",
  error: "Not checked",
};
export const MEANINGS = {
  entailment: "every word was checked, and held",
  neutral: "the sources do not settle it",
  contradiction: "a source shows otherwise",
  comment: "a mood, a guess or a courtesy, which counts against nothing",
  refusal: "it declines to answer, so the whole is never Supported",
  error: "the judge could not read it",
};
/** Sent with every request of this page. */
export const pageHeaders = {};
export const DOUBLE_CLICK_MS = 450;

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;
export const hint = (...texts) => element("p", { className: "hint" }, ...texts);
export const button = (name, onclick) => element("button", { type: "button", onclick }, name);
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, 0)).join(
    "",
  );

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Sends a form as it is and anything else as JSON. A refusal throws its cause. */
export async function send(method, address, body, options = {}) {
  const isJson = body && !(body instanceof FormData);
  const type = isJson && { "Content-Type": "application/json" };
  const headers = { ...pageHeaders, ...options.headers, ...type };
  const request = { ...options, method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(address, request).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server did not answer.");
  });
  if (response.ok) return response;
  const cause = (await response.json().catch(() => ({}))).detail ?? "The server has failed.";
  const sentence = cause.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
  throw Object.assign(new Error(sentence.replace(/([^.])$/, "$1.")), { status: response.status });
}

export const ask = async (...request) => (await send(...request)).json();

/** For a request that changes something. With no answer, nobody knows whether it did. */
export async function save(method, address, body, headers) {
  const slow = setTimeout(() => say("Saving…"), 500);
  try {
    return await send(method, address, body, { headers, signal: AbortSignal.timeout(45_000) });
  } catch (error) {
    const isRefusal = error.status < 500;
    error.message += isRefusal ? "" : " This may not have been saved. It is safe to try again.";
    throw error;
  } finally {
    clearTimeout(slow);
    say("");
  }
}

/** Progress and errors float over the page, so they are seen wherever it is scrolled to. */
export const say = (message) => (byId("status").textContent = message);
export const complain = (message) => (byId("error").textContent = message);

export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") complain(error.message);
  }
}

export function onShortcut(handle) {
  document.addEventListener("keydown", (event) => {
    // A slider or a tick box needs only the keys that are not letters.
    const isLetter = /^[a-z/]$/i.test(event.key);
    const isPassive = isLetter && event.target.matches("[type=range], [type=checkbox]");
    const typing = !isPassive && event.target.closest("textarea, select, input, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key.toLowerCase(), event)) event.preventDefault();
  });
}

// The second half of a double click, or a held Enter, must not press what has since moved there.
let last = { timeStamp: -Infinity };
function dropRepeat(event) {
  if (!event.detail) return;
  const pressed = event.target.closest("button, article");
  const isNear = Math.hypot(event.clientX - last.x, event.clientY - last.y) < 8;
  const isSecond =
    event.detail > 1 || (isNear && event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS);
  if (isSecond && pressed && pressed !== last.pressed) {
    event.preventDefault();
    event.stopPropagation();
  } else last = { x: event.clientX, y: event.clientY, timeStamp: event.timeStamp, pressed };
}
function dropHeld(event) {
  if (event.repeat && [" ", "Enter"].includes(event.key) && event.target.closest("button")) {
    event.preventDefault();
  }
}
byId("error")?.addEventListener("click", () => complain(""));
addEventListener("click", dropRepeat, true);
addEventListener("keydown", dropHeld, true);
