// The histogram, the cut-off and the export of the review page.

import { ask, attempt, byId, complain, counted, element, fill, percent, say } from "./common.js";

const cutOff = () => byId("cut-off").value / 100;
const rule = () => ({ cut_off: cutOff(), repair: byId("repair").checked });
let asked = 0;
let isExporting = false;

export async function showScores() {
  if (!byId("cleaning").open) return;
  const turn = ++asked;
  const query = new URLSearchParams(rule());
  const { bars, kept, total } = await ask("GET", `scores?${query}`);
  if (turn !== asked) return;
  const columns = bars.map((rows, place) => {
    const column = element("div", {
      title: `${counted(rows, "row")} from ${percent(place / bars.length)}`,
    });
    column.style.height = rows ? `max(2px, ${(100 * rows) / Math.max(...bars)}%)` : 0;
    return column;
  });
  fill(byId("histogram"), columns);
  byId("histogram").style.setProperty("--cut", percent(cutOff()));
  byId("kept").textContent =
    `A cut-off of ${percent(cutOff())} keeps ${kept.toLocaleString("en")} of ${counted(total, "row")} ` +
    `(${percent(kept / total)}). Your own decisions hold either way.`;
}

export async function showGuarantee() {
  if (!byId("cleaning").open) return;
  const share = byId("max-wrong").value;
  const { labelled, more } = await ask("GET", `guarantee?max_wrong=${share}`);
  if (share !== byId("max-wrong").value) return;
  const have = `Your random sample has ${counted(labelled, "label")}.`;
  let advice = `It needs about ${more} more: choose a random sample as the order, below.`;
  if (more === 0) advice = `That is enough. Run groundnli filter with --max-wrong ${share}.`;
  if (more === null) advice = "By those, even the best rows are wrong too often.";
  byId("guarantee").textContent = `${have} ${advice}`;
}

export function openCleaning() {
  byId("cleaning").open = true;
  byId("cleaning").scrollIntoView();
  byId("cut-off").focus();
}

/** `ready` waits for the decisions that are on their way, and throws if some are not made yet. */
export function offerExport(ready) {
  byId("export").onclick = async ({ detail }) => {
    if (isExporting || detail > 1) return;
    isExporting = true;
    complain("");
    await attempt(async () => {
      await ready();
      say("Exporting…");
      const { summary, warning, files } = await ask("POST", "exports", rule());
      const links = Object.entries(files).map(([name, href]) =>
        element("a", { href }, `Download ${name}`),
      );
      fill(
        byId("exported"),
        element("p", {}, summary),
        warning && element("p", { className: "error" }, warning),
        element("p", { className: "buttons" }, links),
      );
      byId("exported").scrollIntoView({ block: "nearest" });
    });
    say("");
    isExporting = false;
  };
}

const remembered = JSON.parse(sessionStorage.rule ?? "null") ?? rule();
byId("cut-off").value = Math.round(100 * remembered.cut_off);
byId("repair").checked = remembered.repair;
byId("cut-off").oninput = byId("repair").onchange = () => {
  sessionStorage.rule = JSON.stringify(rule());
  attempt(showScores);
};
byId("max-wrong").onchange = () => attempt(showGuarantee);
byId("cleaning").ontoggle = () => attempt(() => Promise.all([showScores(), showGuarantee()]));
byId("to-export").onclick = openCleaning;
