// Adds up the weights that the selection covers.
import { formatCount, formatTime, largest, sum } from "./numbers.js";
import { CPU_ROWS, GPU_ROWS, report } from "./report.js";
import { remembered, state, within } from "./state.js";

/** @typedef {import("./report.js").Cells} Cells */

/** A thread takes part if it has this fraction of the time that the busiest has. */
export const LEAST_BUSY = 0.02;

/** The threads that hardly ran, such as those that MPI starts for itself. They still count. */
export const idleRows = remembered(
  () => [],
  () => {
    const { start, weight } = report.byRow;
    const threads = [...report.rows.keys()].filter((row) => report.rows[row].group === CPU_ROWS);
    const totals = threads.map((row) => sum(weight.subarray(start[row], start[row + 1])));
    const least = LEAST_BUSY * largest(totals);
    return new Set(threads.filter((_, i) => totals[i] < least));
  },
);

export function countedGroup() {
  return state.onGpu ? GPU_ROWS : CPU_ROWS;
}

export const selectedRows = remembered(
  () => [state.rows, state.onGpu],
  () =>
    [...report.rows.keys()].filter(
      (i) => within(state.rows, i) && report.rows[i].group === countedGroup(),
    ),
);

/** @param {number} row @returns {[Cells, number, number]} the range of its selected cells */
function cellsOfRow(row) {
  if (!state.span) return [report.byRow, row, row + 1];
  const first = row * report.slices;
  return [report.bySlice, first + state.span[0], first + state.span[1]];
}

/**
 * Adds a row's selected weights to `totals`.
 * @param {Float64Array} totals
 * @param {number} row
 * @param {ArrayLike<number>} binOfContext a place in `totals`, or -1 for none
 */
export function addRow(totals, row, binOfContext) {
  const [{ start, context, weight }, from, to] = cellsOfRow(row);
  for (let i = start[from]; i < start[to]; i++) {
    const bin = binOfContext[context[i]];
    if (bin >= 0) totals[bin] += weight[i];
  }
}

/** The weight of each context and category, before the choice of a category. */
export const selection = remembered(
  () => [selectedRows(), state.span],
  () => {
    const { category } = report.contexts;
    /** @type {[Cells, number, number][]} */
    const ranges =
      state.span || state.rows
        ? selectedRows().map(cellsOfRow)
        : [[report.byGroup, countedGroup(), countedGroup() + 1]];
    const ofContext = new Float64Array(category.length);
    let isEstimate = false;
    for (const [{ start, thinned, context, weight }, from, to] of ranges) {
      for (let i = start[from]; i < start[to]; i++) ofContext[context[i]] += weight[i];
      isEstimate ||= thinned.subarray(from, to).includes(1);
    }
    const ofCategory = new Float64Array(report.categories.length);
    ofContext.forEach((weight, i) => (ofCategory[category[i]] += weight));
    return { ofContext, ofCategory, isEstimate };
  },
);

/** @param {number} context */
export function isInCategory(context) {
  return state.category === null || report.contexts.category[context] === state.category;
}

/** A weight of the CPU's or the GPU's, whichever is shown. @param {number} weight */
export function formatWeight(weight) {
  return report.counter && !state.onGpu ? formatCount(weight) : formatTime(weight);
}
