// A row of the review page.

import { WORDS, button, byId, element, hint, percent, send } from "./common.js";
import { asPart, markedText } from "./marks.js";

const BY_DEFAULT = {
  supported: "keeps it",
  cant_tell: "keeps it",
  unjudged: "keeps it",
  contradicted: "drops it",
  no_fact: "drops it, since it states no fact",
};
const DONE = { keep: "Kept", drop: "Dropped", edit: "Edited" };

export function photoOf(row) {
  if (!row.image && row.premise) return probed(row);
  const picture = element("img", {
    src: `rows/${row.number}/photo`,
    alt: "The photo",
    loading: "lazy",
  });
  const shown = element(
    "button",
    { className: "photo", title: "Enlarge", onclick: () => enlarge(row) },
    picture,
  );
  picture.onerror = async () => {
    const cause = await send("GET", picture.src).then(
      () => "Reload the page.",
      (error) => error.message,
    );
    shown.replaceWith(
      element("p", { className: "photo error" }, `The photo cannot be shown. ${cause}`),
    );
  };
  return shown;
}

/** A photo that came as bytes may have no name, so a row with a premise is asked for one too. */
function probed(row) {
  const place = element("div", { hidden: true });
  const onload = () => place.replaceWith(photoOf({ ...row, premise: null }));
  element("img", { onload, src: `rows/${row.number}/photo` });
  return place;
}

export function enlarge(row) {
  const picture = byId("zoom").querySelector("img");
  picture.replaceWith(
    element("img", { src: `rows/${row.number}/photo?large=true`, alt: picture.alt }),
  );
  byId("zoom").showModal();
}

/** `draft` is the text in its open editor, if any. In a sample, nothing of the judge's shows. */
export function bodyOf(row, { draft, isBlind, act }) {
  const pressing = (name, action, step) =>
    Object.assign(
      button(name, () => act[step](row)),
      { ariaPressed: row.action === action },
    );
  const said = row.error ? `: ${row.error}` : `, support ${percent(row.support)}`;
  const parts =
    isBlind || row.text || row.error ? [] : row.parts.length ? row.parts : [asPart(row)];
  const offersRepair = row.repair && !isBlind && !row.text && draft == null;
  const editing = [
    Object.assign(
      button("Save", () => act.keep(row)),
      { className: "main" },
    ),
    button("Cancel", () => act.cancel(row)),
    button("Drop", () => act.drop(row)),
    element("span", { className: "hint keys" }, "Enter saves, and Escape cancels."),
  ];
  const deciding = [
    pressing("Keep", row.text ? "" : "keep", "keep"),
    pressing("Drop", "drop", "drop"),
    pressing("Edit", "edit", "edit"),
    offersRepair && button("Accept the repair", () => act.accept(row)),
    row.action && button(row.text ? "Restore the original" : "Undecide", () => act.reset(row)),
    element("strong", {}, DONE[row.action]),
  ];
  return [
    hint([`Row ${row.number}`, row.id && `id ${row.id}`, row.image].filter(Boolean).join(" · ")),
    !isBlind &&
      element("p", {}, element("span", { className: `word ${row.label}` }, WORDS[row.label]), said),
    !isBlind && !row.action && hint(`The default filter ${BY_DEFAULT[row.by_default]}.`),
    row.question && hint(`Question: ${row.question}`),
    draft == null ? markedText(row.text ?? row.claim ?? "", parts) : editor(row, draft, act),
    row.text && hint(`Was: ${row.claim ?? ""}`),
    offersRepair &&
      element(
        "p",
        { className: "prose" },
        element("span", { className: "hint" }, "Suggested repair, if you accept it: "),
        row.repair,
      ),
    row.premise &&
      element("p", { className: "hint premise", tabIndex: 0 }, `Premise: ${row.premise}`),
    element("div", { className: "buttons" }, draft == null ? deciding : editing),
  ];
}

function editor(row, value, act) {
  const rows = Math.min(12, 2 + Math.floor(value.length / 60));
  const box = element("textarea", {
    value,
    rows,
    ariaLabel: "Caption",
    oninput: () => act.type(row, box.value),
  });
  box.onkeydown = (event) => {
    if (event.key === "Escape") act.cancel(row);
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) act.keep(row);
  };
  return box;
}
