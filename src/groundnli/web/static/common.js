// Users' text only ever becomes text nodes: nothing here or in the pages writes HTML.

export const WORDS = {
  entailment: "Supported",
  neutral: "Can't tell",
  contradiction: "Contradicted",
  error: "Not checked",
};

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** A claim with the words that failed underlined. */
export function markedClaim(claim, failedWords = []) {
  const parts = [];
  let rest = claim;
  for (const words of failedWords) {
    const start = rest.toLowerCase().indexOf(words.toLowerCase());
    if (start < 0) continue;
    const end = start + words.length;
    parts.push(rest.slice(0, start), element("mark", {}, rest.slice(start, end)));
    rest = rest.slice(end);
  }
  return element("p", { className: "claim" }, parts, rest);
}

/** A text that begins at `offset`, with its comments dimmed and its failed words underlined. */
export function markedParts(text, parts, offset = 0) {
  const points = [...text]; // Offsets count code points.
  const stretches = parts.flatMap((part) =>
    part.kind === "comment"
      ? [[part.start, part.end, "span", "comment"]]
      : (part.failed ?? []).map((span) => [...span, "mark", part.label]),
  );
  const runs = [];
  let done = offset;
  const upTo = (end) => points.slice(done - offset, (done = end) - offset).join("");
  for (const [start, end, tag, className] of stretches) {
    runs.push(upTo(start), element(tag, { className }, upTo(end)));
  }
  return element("p", { className: "claim" }, runs, upTo(offset + points.length));
}

/** Sends a form as it is and anything else as JSON. A refusal throws its cause. */
export async function send(method, address, body, headers = {}) {
  if (body && !(body instanceof FormData)) {
    body = JSON.stringify(body);
    headers = { ...headers, "Content-Type": "application/json" };
  }
  const response = await fetch(address, { method, body, headers }).catch(() => {
    throw new Error("The server does not answer. Nothing was saved: try again.");
  });
  if (response.ok) return response;
  const cause = (await response.json().catch(() => ({}))).detail ?? response.statusText;
  const error = new Error(cause.charAt(0).toUpperCase() + cause.slice(1));
  throw Object.assign(error, { status: response.status });
}

export const ask = async (...request) => (await send(...request)).json();

/** Runs `work`, and shows its error, if any, in the page's #error. */
export async function attempt(work) {
  byId("error").textContent = "";
  try {
    await work();
  } catch (error) {
    byId("error").textContent = error.message;
  }
}

export function onShortcut(handle) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key.toLowerCase(), event)) event.preventDefault();
  });
}
