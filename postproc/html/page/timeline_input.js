// The pointer and the keys in the timeline.
import { byId, hideTooltip, showTooltip, swatch, tag } from "./dom.js";
import { addTo, clamp, formatShare, sum } from "./numbers.js";
import { functionOfContext, report } from "./report.js";
import { state } from "./state.js";
import { describeRows, describeSpan, drawBrush, layout, select } from "./timeline.js";
import { zoomToSelection } from "./timeline.js";
import { layering, weighLane } from "./timeline_paint.js";

/** @typedef {import("./state.js").Range} Range */

const KEY_STEPS = 20;

/** The lane is negative above the first. @param {PointerEvent} event */
function locate({ clientX, clientY }) {
  const { lanes, laneHeight, span } = layout();
  const box = byId("lanes").getBoundingClientRect();
  const slice = span[0] + Math.floor(((clientX - box.left) / box.width) * (span[1] - span[0]));
  return {
    slice: clamp(slice, span[0], span[1] - 1),
    lane: Math.min(Math.floor((clientY - box.top) / laneHeight), lanes.length - 1),
  };
}

/** @param {number} first @param {number} last @returns {Range} */
function rowsOfLanes(first, last) {
  const { lanes } = layout();
  return [lanes[first][0], (lanes[last].at(-1) ?? 0) + 1];
}

/**
 * A level drag selects time in all rows, an upright one rows at all times, and a box both.
 * @param {PointerEvent} start @param {PointerEvent} end
 * @returns {[Range | null, Range | null]}
 */
function dragged(start, end) {
  const [a, b] = [locate(start), locate(end)];
  const isWide = Math.abs(end.clientX - start.clientX) > 4;
  const isTall = a.lane !== b.lane && Math.abs(end.clientY - start.clientY) > 10;
  const [top, bottom] = [Math.max(0, Math.min(a.lane, b.lane)), Math.max(a.lane, b.lane)];
  return [
    isWide ? [Math.min(a.slice, b.slice), Math.max(a.slice, b.slice) + 1] : null,
    a.lane >= 0 && isTall ? rowsOfLanes(top, bottom) : null,
  ];
}

/** @param {number[]} rows @param {number} slice */
function hottestAt(rows, slice) {
  const { start, context, weight } = report.bySlice;
  /** @type {Map<number, number>} */
  const totals = new Map();
  for (const cell of rows.map((row) => row * report.slices + slice))
    for (let i = start[cell]; i < start[cell + 1]; i++)
      addTo(totals, functionOfContext(context[i]), weight[i]);
  return [...totals].sort((a, b) => b[1] - a[1]).slice(0, 3);
}

/** @param {PointerEvent} event */
function explainPoint(event) {
  const { slice, lane } = locate(event);
  const rows = lane < 0 ? layout().threads : layout().lanes[lane];
  const weights = weighLane(rows, [slice, slice + 1], 1);
  const line = (/** @type {number} */ weight, /** @type {(Node | string)[]} */ ...label) =>
    weight > 0 &&
    tag("p.pair", tag("span", ...label), tag("b", formatShare(weight / sum(weights))));
  showTooltip(
    event,
    tag("h3", lane < 0 ? "All threads" : describeRows(rowsOfLanes(lane, lane))),
    tag("p.detail", describeSpan([slice, slice + 1])),
    ...layering().layers.map(({ name, colour }, i) => line(weights[i], swatch(colour), name)),
    sum(weights) > 0 && tag("hr"),
    ...hottestAt(rows, slice).map(([fn, weight]) => line(weight, report.functions[fn].short)),
  );
}

/**
 * @param {Range | null} range @param {Range} bounds @param {number} step with its sign
 * @param {boolean} resizes
 * @returns {Range}
 */
function nudge(range, [low, high], step, resizes) {
  if (!range) return step > 0 ? [low, low + step] : [high + step, high];
  const [from, to] = range;
  if (resizes) return [from, clamp(to + step, from + 1, high)];
  const shift = clamp(step, low - from, high - to);
  return [from + shift, to + shift];
}

/** @param {KeyboardEvent} event */
function onTimelineKey(event) {
  const { rows, span } = layout();
  const sign = event.key === "ArrowLeft" || event.key === "ArrowUp" ? -1 : 1;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    const step = sign * Math.ceil((span[1] - span[0]) / KEY_STEPS);
    select(nudge(state.span, span, step, event.shiftKey), state.rows);
  } else if ((event.key === "ArrowUp" || event.key === "ArrowDown") && rows.length) {
    const places = state.rows?.map((limit) => rows.filter((row) => row < limit).length);
    const range = places && places[0] < places[1] ? /** @type {Range} */ (places) : null;
    const [from, to] = nudge(range, [0, rows.length], sign, event.shiftKey);
    select(state.span, [rows[from], rows[to - 1] + 1]);
  } else if (event.key === "Enter") {
    zoomToSelection();
  } else {
    return;
  }
  event.preventDefault();
}

export function listenToTimeline() {
  const plot = byId("plot");
  /** @type {PointerEvent | null} */
  let start = null;
  plot.onpointerdown = (event) => {
    if (event.button !== 0) return;
    start = event;
    plot.setPointerCapture(event.pointerId);
    hideTooltip();
  };
  plot.onpointermove = (event) =>
    start ? drawBrush(...dragged(start, event)) : explainPoint(event);
  plot.onpointerup = (event) => start && select(...dragged(start, event));
  plot.onlostpointercapture = () => {
    start = null;
    drawBrush(state.span, state.rows);
  };
  plot.onpointerleave = hideTooltip;
  plot.onkeydown = onTimelineKey;
}
