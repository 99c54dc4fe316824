// The table of ranks or threads.
import { balance, peers, rowsOfPeer } from "./balance.js";
import { categoryColour } from "./colours.js";
import { bar, tag } from "./dom.js";
import { largest, sum } from "./numbers.js";
import { report } from "./report.js";
import { formatWeight, selection } from "./selection.js";
import { state } from "./state.js";
import { sortableTable } from "./table.js";
import { select } from "./timeline.js";

export function ranksView() {
  const { list, noun } = peers();
  const { weights, work, min, mean, max, worst } = balance();
  const present = [...report.categories.keys()].filter((i) => selection().ofCategory[i]);
  const longest = largest(weights.map(sum));
  const title = noun[0].toUpperCase() + noun.slice(1);
  /** @type {import("./table.js").Column<number>[]} */
  const columns = [
    { title, kind: "text", value: (peer) => peer, show: (peer) => list[peer].name },
    { title: "Host", kind: "text", value: (peer) => list[peer].host },
    {
      title: "Split",
      kind: "chart",
      value: (peer) => sum(weights[peer]),
      show: (peer) =>
        bar(present.map((i) => ({ share: weights[peer][i] / longest, colour: categoryColour(i) }))),
    },
    ...present.map((i) => ({
      title: report.categories[i].name,
      kind: /** @type {const} */ ("number"),
      value: (/** @type {number} */ peer) => weights[peer][i],
      show: (/** @type {number} */ peer) => formatWeight(weights[peer][i]),
    })),
    {
      title: "To mean",
      help: "Its work, as a multiple of the mean",
      kind: "number",
      value: (peer) => work[peer],
      show: (peer) => (mean ? `${(work[peer] / mean).toFixed(2)}×` : ""),
    },
  ];
  return tag(
    "div",
    list.length > 1 &&
      tag(
        "p.caption",
        `Work for each ${noun}: min ${formatWeight(min)}, mean ${formatWeight(mean)}, `,
        `max ${formatWeight(max)} in ${list[worst].name}.`,
      ),
    sortableTable({
      id: "ranks",
      columns,
      sortedBy: title,
      rows: [...list.keys()],
      onChoose: (peer) => select(state.span, rowsOfPeer(list[peer])),
    }),
  );
}
