// Paints the timeline: in each column of each lane, layers of colour stacked by their weights.
import { categoryColour, seriesColour, toRgb, wholeRun } from "./colours.js";
import { isWork } from "./hot_spots.js";
import { largest, sum } from "./numbers.js";
import { found } from "./profile.js";
import { CPU_ROWS, functionOfContext, report } from "./report.js";
import { remembered, state } from "./state.js";

/** @typedef {{name: string, colour: string}} Layer */

/** The layers from the bottom up, and the layer of each context. */
export const layering = remembered(
  () => [found(), state.coloursFunctions],
  () => {
    const { categories, contexts, functions } = report;
    const matches = found();
    if (matches)
      return {
        layers: [
          { name: "Found by the search", colour: "var(--found)" },
          { name: "The rest", colour: "var(--blocked)" },
        ],
        ofContext: Uint8Array.from(contexts.node, (node) => 1 - matches.nodes[node]),
      };
    const singled = state.coloursFunctions ? wholeRun().hottest : [];
    /** @type {Layer[]} */
    const layers = [
      ...singled.map((fn, i) => ({ name: functions[fn].short, colour: seriesColour(i) })),
      ...categories.map(({ name }, i) =>
        singled.length && i === 0
          ? { name: "Other work", colour: seriesColour(-1) }
          : { name, colour: categoryColour(i) },
      ),
    ];
    const ofContext = Uint8Array.from(contexts.category, (category, context) => {
      const place = isWork(category) ? singled.indexOf(functionOfContext(context)) : -1;
      return place >= 0 ? place : singled.length + category;
    });
    return { layers, ofContext };
  },
);

/**
 * Weights by column and then by layer, summed over some rows.
 * @param {number[]} rows
 * @param {import("./state.js").Range} span
 * @param {number} step the slices in a column
 */
export function weighLane(rows, [from, to], step) {
  const { layers, ofContext } = layering();
  const { start, context, weight } = report.bySlice;
  const weights = new Float64Array(Math.ceil((to - from) / step) * layers.length);
  for (const row of rows) {
    const first = row * report.slices;
    for (let slice = from, column = 0; slice < to; slice += step, column += layers.length) {
      const end = start[first + Math.min(slice + step, to)];
      for (let i = start[first + slice]; i < end; i++)
        weights[column + ofContext[context[i]]] += weight[i];
    }
  }
  return weights;
}

/**
 * Fills one column of a lane. A pixel that several layers share gets a blend of them.
 * @param {ImageData} image
 * @param {number} x
 * @param {number} bottom
 * @param {Float64Array} heights of each layer, in pixels
 * @param {number[][]} colours
 */
function paintColumn({ data, width }, x, bottom, heights, colours) {
  let [red, green, blue, filled, y] = [0, 0, 0, 0, bottom];
  const flush = () => {
    const at = 4 * (y-- * width + x);
    data[at] = red / filled;
    data[at + 1] = green / filled;
    data[at + 2] = blue / filled;
    data[at + 3] = 255 * filled;
    red = green = blue = filled = 0;
  };
  for (let layer = 0; layer < heights.length; layer++)
    for (let left = heights[layer]; left > 1e-3;) {
      const part = Math.min(left, 1 - filled);
      red += part * colours[layer][0];
      green += part * colours[layer][1];
      blue += part * colours[layer][2];
      left -= part;
      if ((filled += part) > 0.999) flush();
    }
  if (filled > 0.01) flush();
}

/**
 * In one pixel, blue and orange would blend to the grey of blocked time. So it shows only the
 * largest layer, the fainter the less that has.
 * @param {Float64Array} heights
 */
function keepLargest(heights) {
  const most = largest(heights);
  const place = heights.indexOf(most);
  heights.fill(0)[place] = most;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number[][]} lanes the rows that each shows
 * @param {number} laneHeight in CSS pixels
 * @param {import("./state.js").Range} span
 * @returns {Set<number>} the layers that appear
 */
export function paintLanes(canvas, lanes, laneHeight, span) {
  const colours = layering().layers.map((layer) => toRgb(layer.colour));
  const count = colours.length;
  const slices = span[1] - span[0];
  const step = Math.max(1, Math.round((2.5 * slices) / Math.max(1, canvas.clientWidth)));
  const columns = Math.ceil(slices / step);
  const pitch = laneHeight < 4 ? 1 : Math.round(laneHeight * devicePixelRatio);
  const gap = laneHeight < 4 ? 0 : Math.round((laneHeight < 12 ? 1 : 2) * devicePixelRatio);
  const image = new ImageData(columns, Math.max(1, pitch * lanes.length));
  const allWeights = lanes.map((rows) => weighLane(rows, span, step));
  const columnOf = (/** @type {Float64Array} */ weights, /** @type {number} */ x) =>
    weights.subarray(x * count, (x + 1) * count);

  // A counter has no natural maximum, as time has: its busiest column fills a lane.
  const isCounter = (/** @type {number} */ lane) =>
    report.counter !== "" && report.rows[lanes[lane][0]]?.group === CPU_ROWS;
  const peaks = allWeights.map((weights, lane) =>
    isCounter(lane)
      ? largest(Array.from({ length: columns }, (_, x) => sum(columnOf(weights, x)))) /
        lanes[lane].length
      : 0,
  );
  const peak = largest(peaks);

  const present = new Set();
  const heights = new Float64Array(count);
  allWeights.forEach((weights, lane) => {
    for (let x = 0; x < columns; x++) {
      const length = Math.min(step, slices - x * step) * report.sliceNs;
      let total = 0;
      for (let i = 0; i < count; i++) total += heights[i] = weights[x * count + i];
      const full = Math.max(total, (isCounter(lane) ? peak : length) * lanes[lane].length);
      for (let i = 0; i < count; i++)
        if (heights[i]) {
          heights[i] *= (pitch - gap) / full;
          present.add(i);
        }
      if (pitch === 1) keepLargest(heights);
      paintColumn(image, x, (lane + 1) * pitch - gap - 1, heights, colours);
    }
  });

  // The last column may have fewer slices, and so the image may reach past the canvas's edge.
  const picture = new OffscreenCanvas(image.width, image.height);
  picture.getContext("2d")?.putImageData(image, 0, 0);
  canvas.style.height = `${laneHeight * lanes.length}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = image.height;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, 0, 0, (canvas.width * columns * step) / slices, canvas.height);
  return present;
}
