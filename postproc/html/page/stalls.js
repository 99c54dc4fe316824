// Why kernels stalled. A GPU's samples have no time, so these are always of the whole run.
import { seriesColour } from "./colours.js";
import { bar, swatch, tag } from "./dom.js";
import { formatShare, ranking, sum } from "./numbers.js";
import { report } from "./report.js";
import { remembered } from "./state.js";

/** The samples of each reason. @param {import("./report.js").StalledPlace[]} places */
export function addStalls(places) {
  const totals = new Float64Array(report.reasons.length);
  for (const { samples } of places) samples.forEach((count, reason) => (totals[reason] += count));
  return totals;
}

/** Each kernel has an equal say, so that a short one's main reason has a colour too. */
const reasonOrder = remembered(
  () => [],
  () => {
    const votes = new Float64Array(report.reasons.length);
    for (const totals of report.kernels.map((kernel) => addStalls(kernel.places)))
      totals.forEach((samples, reason) => (votes[reason] += samples / (sum(totals) || 1)));
    return ranking(votes);
  },
);

/** @param {number} reason */
function reasonColour(reason) {
  return seriesColour(reasonOrder().indexOf(reason));
}

/** @param {Float64Array} totals */
function mainReasons(totals) {
  return ranking(totals).filter((reason) => totals[reason] >= 0.01 * sum(totals));
}

/** @param {Float64Array} totals */
export function stallBar(totals) {
  const parts = mainReasons(totals).map((reason) => {
    const { name, meaning } = report.reasons[reason];
    const share = totals[reason] / sum(totals);
    return {
      share,
      colour: reasonColour(reason),
      title: `${formatShare(share)} ${name}: ${meaning}`,
    };
  });
  return tag("span.stalls", bar(parts), tag("span", report.reasons[ranking(totals)[0]]?.name));
}

/** The main reasons, each in plain words. @param {Float64Array} totals */
export function stallList(totals) {
  return mainReasons(totals).map((reason) =>
    tag(
      "div.reason",
      tag(
        "p.pair",
        tag("span", swatch(reasonColour(reason)), report.reasons[reason].name),
        tag("b", formatShare(totals[reason] / sum(totals))),
      ),
      tag("p.detail", report.reasons[reason].meaning),
    ),
  );
}
