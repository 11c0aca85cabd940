// Marking stretches of a text. Offsets count code points, as the server's do.

import { MEANINGS, WORDS, element } from "./common.js";

export const lengthOf = (text) => [...text].length;
export const slice = (text, start, end) => [...text].slice(start, end).join("");
export function kindOf(part) {
  if (part.error) return "error";
  return part.kind === "refusal" ? "refusal" : (part.label ?? "comment");
}

/** Each kind as it is marked, with its meaning and, if `counts` has it, its count. */
export function legend(kinds, counts = {}) {
  const items = kinds.map((kind) => {
    const name = [WORDS[kind], counts[kind]].filter(Boolean).join(": ");
    const sample = element("span", { className: `part ${kind}` }, name);
    return element("li", {}, sample, ` (${MEANINGS[kind]})`);
  });
  return element("ul", { className: "legend hint" }, items);
}

/** The text from `start` to `end`, with each of the spans made a node by `wrap`. */
function wrapped(points, [start, end], spans, wrap) {
  const nodes = [];
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    if (span[0] < start) continue;
    nodes.push(points.slice(start, span[0]).join(""), wrap(span));
    start = span[1];
  }
  return [...nodes, points.slice(start, end).join("")];
}

export function highlighted(text, spans, within = [0, Infinity]) {
  const points = [...text];
  return wrapped(points, within, spans, ([a, b]) =>
    element("mark", {}, points.slice(a, b).join("")),
  );
}

/** The text as it was written. Each part is a span, with its failed words marked within. */
export function markedText(text, parts, propertiesOf = () => ({})) {
  const spans = parts.map((part) => [part.start, part.end, part]);
  const wrap = ([start, end, part]) =>
    element(
      "span",
      { className: `part ${kindOf(part)}`, ...propertiesOf(part) },
      highlighted(text, part.failed ?? [], [start, end]),
    );
  return element("p", { className: "claim" }, wrapped([...text], [0, Infinity], spans, wrap));
}

/** A verdict with no parts as one. It names its failed words, so they are sought as whole words. */
export function asPart(verdict, start = 0) {
  const claim = verdict.claim ?? "";
  const failed = (verdict.failed_words ?? []).flatMap((words) => {
    const pattern = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
    const found = new RegExp(`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`, "iu").exec(claim);
    const from = found && start + lengthOf(claim.slice(0, found.index));
    return found ? [[from, from + lengthOf(found[0])]] : [];
  });
  return { ...verdict, start, end: start + lengthOf(claim), failed };
}
