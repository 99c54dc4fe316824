// The selection's weights by source line.
import { sum } from "./numbers.js";
import { profile, totalsOnce } from "./profile.js";
import { report } from "./report.js";
import { addStalls } from "./stalls.js";
import { remembered, state } from "./state.js";

/**
 * @typedef {object} Line a function's part of a source line
 * @property {number} fn
 * @property {number} file 0 in a kernel without line data, where `line` is an offset
 * @property {number} line
 * @property {number} self
 * @property {number} total
 * @property {import("./report.js").StalledPlace} [stalls]
 */

/** The lines that have weight. A kernel's time is shared among its lines by their samples. */
export const weighedLines = remembered(
  () => [profile()],
  () => {
    const { places } = report;
    const { ofPlace, ofFunction } = profile();
    /** @type {Line[]} */
    const lines = [];
    ofPlace.total.forEach((total, i) => {
      const [fn, file, line] = [places.function[i], places.file[i], places.line[i]];
      if (total && file && line) lines.push({ fn, file, line, self: ofPlace.self[i], total });
    });
    for (const { function: fn, places: stalled } of state.onGpu ? report.kernels : []) {
      const perSample = ofFunction.self[fn] / sum(addStalls(stalled));
      for (const stalls of perSample ? stalled : []) {
        const self = perSample * sum(stalls.samples);
        lines.push({ fn, file: stalls.file, line: stalls.line, self, total: self, stalls });
      }
    }
    return lines;
  },
);

/** @param {number} fn @returns {Line[]} the heaviest first */
export function linesOfFunction(fn) {
  return weighedLines()
    .filter((line) => line.fn === fn)
    .sort((a, b) => b.total - a.total);
}

/**
 * The total of each line of a file. Several functions may share a line, and one may call another
 * there, so their own totals cannot be added.
 * @param {number} file
 */
export function lineTotals(file) {
  const { nodes, places } = report;
  return totalsOnce((node) => {
    const place = nodes.place[node];
    return places.file[place] === file ? places.line[place] : -1;
  });
}
