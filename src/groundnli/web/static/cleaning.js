// The histogram, the cut-off and the export of the review page.

import { ask, attempt, byId, complain, counted, element, fill, percent, say } from "./common.js";

const cutOff = () => byId("cut-off").value / 100;
let asked = 0;
let isExporting = false;

export async function showScores() {
  if (!byId("cleaning").open) return;
  const turn = ++asked;
  const { bars, kept, total } = await ask("GET", `scores?cut_off=${cutOff()}`);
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
      const rule = { cut_off: cutOff(), repair: byId("repair").checked };
      const { summary, warning, files } = await ask("POST", "exports", rule);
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

byId("cut-off").oninput = byId("cleaning").ontoggle = () => attempt(showScores);
byId("to-export").onclick = openCleaning;
