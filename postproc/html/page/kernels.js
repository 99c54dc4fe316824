// The table of kernels, copies and memsets.
import { functionColour } from "./colours.js";
import { tag } from "./dom.js";
import { functionLabel } from "./functions.js";
import { formatBytes, formatTime, formatWhole, sum } from "./numbers.js";
import { found, profile } from "./profile.js";
import { report } from "./report.js";
import { addStalls, stallBar } from "./stalls.js";
import { choose, state } from "./state.js";
import { shareCell, sortableTable } from "./table.js";

/** @typedef {import("./report.js").Kernel} Kernel */

export function kernelsView() {
  const { whole, ofFunction } = profile();
  const time = (/** @type {Kernel} */ kernel) => ofFunction.self[kernel.function];
  /** @type {import("./table.js").Column<Kernel>[]} */
  const columns = [
    {
      title: "Kernel or transfer",
      kind: "name",
      value: (kernel) => report.functions[kernel.function].short,
      show: (kernel) => functionLabel(kernel.function),
    },
    { title: "Time", kind: "number", value: time, show: (kernel) => formatTime(time(kernel)) },
    {
      title: "Time %",
      kind: "chart",
      value: time,
      show: (kernel) => shareCell(time(kernel) / whole, functionColour(kernel.function)),
    },
    {
      title: "Count",
      kind: "number",
      value: ({ count }) => count,
      show: ({ count }) => formatWhole(count),
    },
    {
      title: "Mean",
      kind: "number",
      value: ({ ns, count }) => ns / count || 0,
      show: ({ ns, count }) => count > 0 && formatTime(ns / count),
    },
    {
      title: "Bytes",
      kind: "number",
      value: ({ bytes }) => bytes,
      show: ({ bytes }) => bytes > 0 && formatBytes(bytes),
    },
    {
      title: "Stalls",
      kind: "chart",
      value: ({ places }) => sum(addStalls(places)),
      show: ({ places }) => places.length > 0 && stallBar(addStalls(places)),
    },
  ];
  // A device function that is linked on its own has samples, but no launch.
  const rows = report.kernels.filter(
    (kernel) => (time(kernel) || !kernel.count) && (found()?.functions[kernel.function] ?? true),
  );
  return tag(
    "div",
    (state.span || state.rows) &&
      tag("p.caption", "Time is of the selection. The other columns are of the whole run."),
    sortableTable({
      id: "kernels",
      columns,
      sortedBy: "Time",
      rows,
      onChoose: (kernel) => choose(kernel.function),
      isChosen: (kernel) => kernel.function === state.chosen,
    }),
  );
}
