// The table of functions.
import { peers, weighPeer } from "./balance.js";
import { functionColour } from "./colours.js";
import { element, notice, swatch } from "./dom.js";
import { ranking } from "./numbers.js";
import { found, profile } from "./profile.js";
import { ownerOfNode, report } from "./report.js";
import { formatWeight, isInCategory } from "./selection.js";
import { choose, remembered, state } from "./state.js";
import { shareCell, sortableTable } from "./table.js";

/** For each function, how much more self weight its busiest peer has than the mean. */
const excesses = remembered(
  () => [profile(), peers()],
  () => {
    const { list } = peers();
    const bins = Int32Array.from(report.contexts.node, (node, context) =>
      isInCategory(context) && node ? report.functionOfNode[ownerOfNode(node)] : -1,
    );
    const [totals, max, mean] = [0, 0, 0].map(() => new Float64Array(report.functions.length));
    for (const peer of list) {
      weighPeer(peer, bins, totals);
      for (let fn = 0; fn < totals.length; fn++) {
        max[fn] = Math.max(max[fn], totals[fn]);
        mean[fn] += totals[fn] / list.length;
      }
    }
    return max.map((most, fn) => Math.max(0, most - mean[fn]));
  },
);

/** @param {number} fn */
export function functionLabel(fn) {
  const { name, short } = report.functions[fn];
  return element("span", { title: name }, swatch(functionColour(fn)), short);
}

export function functionsView() {
  const { whole, ofFunction } = profile();
  const { self, total } = ofFunction;
  const rows = ranking(total).filter((fn) => found()?.functions[fn] ?? true);
  if (!rows.length) return notice("No function in the selection matches the search.");
  /** @type {(title: string, weights: Float64Array) => import("./table.js").Column<number>} */
  const amount = (title, weights) => ({
    title,
    kind: "number",
    value: (fn) => weights[fn],
    show: (fn) => (weights[fn] >= 0.5 ? formatWeight(weights[fn]) : ""),
  });
  /** @type {(title: string, weights: Float64Array) => import("./table.js").Column<number>} */
  const share = (title, weights) => ({
    title,
    kind: "chart",
    value: (fn) => weights[fn],
    show: (fn) => weights[fn] > 0 && shareCell(weights[fn] / whole, functionColour(fn)),
  });
  /** @type {import("./table.js").Column<number>[]} */
  const columns = [
    {
      title: "Function",
      kind: "name",
      value: (fn) => report.functions[fn].short,
      show: functionLabel,
    },
    { title: "Module", kind: "text", value: (fn) => report.functions[fn].module },
    amount("Self", self),
    share("Self %", self),
    amount("Total", total),
    share("Total %", total),
  ];
  if (peers().list.length > 1)
    columns.push({
      ...amount("Imbalance", excesses()),
      help: `Self in the busiest ${peers().noun}, less the mean`,
    });
  const isChosen = (/** @type {number} */ fn) => fn === state.chosen;
  return sortableTable({
    id: "functions",
    columns,
    sortedBy: "Self",
    rows,
    onChoose: choose,
    isChosen,
  });
}
