// Lays out the timeline: its lanes, their names, the axis, the selection and the toolbar.
import { button, byId, cssShare, element, fill, setStyle, swatch, switcher, tag } from "./dom.js";
import { clamp, counted, formatMoment } from "./numbers.js";
import { CPU_ROWS, GPU_ROWS, report, rowTitle, sliceTime } from "./report.js";
import { idleRows, selection } from "./selection.js";
import { remembered, state, update, within } from "./state.js";
import { layering, paintLanes } from "./timeline_paint.js";

/** @typedef {import("./state.js").Range} Range */

const LANES_HEIGHT = 256;
const OVERVIEW_HEIGHT = 40;
const NAME_HEIGHT = 14;

/** Where there are more rows than pixels, a lane holds several. */
export const layout = remembered(
  () => [state.shownRows, state.shownSpan, state.showsIdle],
  () => {
    const rows = [...report.rows.keys()].filter(
      (i) => within(state.shownRows, i) && (state.showsIdle || !idleRows().has(i)),
    );
    const size = Math.ceil(rows.length / LANES_HEIGHT);
    const lanes = Array.from({ length: Math.ceil(rows.length / size) }, (_, lane) =>
      rows.slice(lane * size, (lane + 1) * size),
    );
    const roomy = clamp(Math.floor(144 / lanes.length), NAME_HEIGHT, 22);
    const laneHeight = Math.min(roomy, Math.floor(LANES_HEIGHT / lanes.length));
    /** @type {Range} */
    const span = state.shownSpan ?? [0, report.slices];
    const threads = rows.filter((row) => report.rows[row].group === CPU_ROWS);
    return { rows, threads, lanes, laneHeight, span };
  },
);

/** Selects these rows and slices. Rows of one kind also choose between the CPU and the GPU. */
export function select(/** @type {Range | null} */ span, /** @type {Range | null} */ rows) {
  const kinds = new Set(rows && report.rows.slice(...rows).map((row) => row.group === GPU_ROWS));
  const [onGpu] = kinds.size === 1 ? kinds : [state.onGpu];
  update({ ...(onGpu !== state.onGpu && deviceChange(onGpu)), span, rows });
}

/** @param {boolean} onGpu */
export function deviceChange(onGpu) {
  const hasSuchRows = report.rows.some(
    (row, i) => within(state.rows, i) && (row.group === GPU_ROWS) === onGpu,
  );
  return {
    onGpu,
    rows: hasSuchRows ? state.rows : null,
    category: null,
    zoom: [],
    chosen: null,
    file: null,
  };
}

export function zoomToSelection() {
  update({ shownSpan: state.span ?? state.shownSpan, shownRows: state.rows ?? state.shownRows });
}

/** @param {Range} rows */
export function describeRows([from, to]) {
  const [first, last] = [report.rows[from], report.rows[to - 1]];
  if (to - from === 1) return rowTitle(first);
  if (first.rank !== last.rank) return `ranks ${first.rank} to ${last.rank}`;
  const isWhole =
    report.rows[from - 1]?.rank !== first.rank && report.rows[to]?.rank !== first.rank;
  if (isWhole && report.hasRanks) return `rank ${first.rank}`;
  return `${rowTitle(first)} to ${last.name}`;
}

/** @param {Range} span */
export function describeSpan(span) {
  return span.map((slice) => formatMoment(sliceTime(slice), report.sliceNs)).join(" to ");
}

function drawAxis() {
  const [from, to] = layout().span.map((slice) => report.startNs + slice * report.sliceNs);
  const wanted = (110 * (to - from)) / Math.max(110, byId("plot").clientWidth);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= wanted) ?? 10);
  const ticks = [];
  for (let ns = Math.ceil(from / step) * step; ns < to - wanted / 2; ns += step) {
    const style = { left: cssShare((ns - from) / (to - from)) };
    ticks.push(element("span", { style }, formatMoment(ns, step)));
  }
  fill(byId("axis"), ...ticks);
}

function drawNames() {
  const { lanes, laneHeight } = layout();
  const isCrowded = laneHeight < NAME_HEIGHT;
  const every = isCrowded ? 2 ** Math.ceil(Math.log2(24 / laneHeight)) : 1;
  const ranks = new Set(layout().rows.map((row) => report.rows[row].rank));
  const names = [];
  for (let lane = 0; lane < lanes.length; lane += every) {
    const rows = lanes.slice(lane, lane + every).flat();
    /** @type {Range} */
    const range = [rows[0], rows[rows.length - 1] + 1];
    const onclick = () => select(state.span, `${state.rows}` === `${range}` ? null : range);
    const style = { height: `${laneHeight * Math.min(every, lanes.length - lane)}px` };
    const title = describeRows(range);
    const isByRank = report.hasRanks && rows.length === 1 && ranks.size === layout().rows.length;
    names.push(
      element(
        "div",
        { style, onclick, title },
        isByRank ? `rank ${report.rows[rows[0]].rank}` : title,
      ),
    );
  }
  const style = { height: `${OVERVIEW_HEIGHT}px` };
  const onclick = () => select(state.span, null);
  const all = layout().threads.length > 1 && element("div.all", { style, onclick }, "All threads");
  fill(byId("lane-names"), all, ...names);
}

const paintedLayers = remembered(
  () => [
    layout(),
    layering(),
    byId("plot").clientWidth,
    devicePixelRatio,
    getComputedStyle(document.body).color,
  ],
  () => {
    const { threads, lanes, laneHeight, span } = layout();
    const canvas = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (byId(id));
    canvas("overview").hidden = threads.length < 2;
    setStyle(canvas("lanes"), { "--lane": `${laneHeight}px` });
    paintLanes(canvas("overview"), [threads], OVERVIEW_HEIGHT, span);
    const present = paintLanes(canvas("lanes"), lanes, laneHeight, span);
    drawAxis();
    drawNames();
    return layering().layers.filter((_, i) => present.has(i));
  },
);

/** @param {Range | null} span @param {Range | null} rows */
export function drawBrush(span, rows) {
  const { lanes, laneHeight, span: shown } = layout();
  const brush = byId("brush");
  brush.hidden = !span && !rows;
  const [left, right] = (span ?? shown).map((slice) =>
    clamp((slice - shown[0]) / (shown[1] - shown[0]), 0, 1),
  );
  const covered = [...lanes.keys()].filter((i) => lanes[i].some((row) => within(rows, row)));
  const lanesTop = byId("lanes").offsetTop;
  const top = rows ? lanesTop + (covered[0] ?? 0) * laneHeight : byId("axis").offsetHeight;
  const bottom = lanesTop + ((covered.at(-1) ?? -1) + 1) * laneHeight;
  setStyle(brush, {
    left: cssShare(left),
    width: cssShare(right - left),
    top: `${top}px`,
    height: `${bottom - top}px`,
  });
}

function selectionTools() {
  const { span, rows, shownSpan, shownRows } = state;
  const canZoom = (span && span !== shownSpan) || (rows && rows !== shownRows);
  const zoomOut = () => update({ shownSpan: null, shownRows: null });
  const estimate = "This run is too large to hold every sample for each row and slice of time.";
  return [
    rows && button("chip", "rows", () => select(span, null), describeRows(rows)),
    span && button("chip", "span", () => select(null, rows), describeSpan(span)),
    selection().isEstimate && element("span.estimate", { title: estimate }, "≈ estimated"),
    canZoom && button("plain", "zoom", zoomToSelection, "Zoom in"),
    (shownSpan || shownRows) && button("plain", canZoom ? "out" : "zoom", zoomOut, "Zoom out"),
    !span && !rows && tag("span.hint", "Drag to select"),
  ];
}

export function drawTimeline() {
  const legend = paintedLayers().map(({ name, colour }) =>
    element("span.legend", { title: name }, swatch(colour), tag("span", name)),
  );
  drawBrush(state.span, state.rows);
  const idle = idleRows().size;
  const idleText = `${state.showsIdle ? "Hide" : "Show"} ${counted(idle, "idle thread")}`;
  fill(
    byId("timeline-tools"),
    tag("h2", "Timeline"),
    element("div.selection", { "aria-live": "polite" }, ...selectionTools()),
    tag("div.legends", ...legend),
    idle > 0 && button("plain", "idle", () => update({ showsIdle: !state.showsIdle }), idleText),
    switcher(
      [
        ["Activity", false],
        ["Function", true],
      ],
      state.coloursFunctions,
      (coloursFunctions) => update({ coloursFunctions }),
    ),
  );
}
