// The panel beside the views: all about the selected function, or else the hot spots.
import { peers, rowsOfPeer, spread, weighPeer } from "./balance.js";
import { categoryColour, functionColour } from "./colours.js";
import { bar, button, byId, cssShare, element, fill, tag } from "./dom.js";
import { hotSpots } from "./hot_spots.js";
import { linesOfFunction } from "./lines.js";
import { formatShare, ranking } from "./numbers.js";
import { found, nodesUnder, profile, totalsOnce } from "./profile.js";
import { baseName, report } from "./report.js";
import { formatWeight, isInCategory } from "./selection.js";
import { addStalls, stallList } from "./stalls.js";
import { choose, state, update } from "./state.js";

const MAX_LINKS = 5;
const MAX_HOT_SPOTS = 6;
const MAX_FOUND = 12;
const MAX_COLUMNS = 128;

/** @param {string} title @param {HTMLElement[]} children */
function section(title, children) {
  return children.length > 0 && tag("section", tag("h3", title), ...children);
}

/** @param {string} text @param {number} weight @param {string} colour @param {() => void} go */
function entry(text, weight, colour, go) {
  const share = weight / profile().whole;
  const label = tag(
    "span.pair",
    element("span", { title: text }, text),
    tag("b", formatShare(share)),
  );
  return button("entry", "entry", go, label, bar([{ share, colour }]));
}

/**
 * @param {[number, number][]} weighed functions and their weights
 * @param {number} limit
 * @param {(fn: number) => string} colourOf
 */
function functionEntries(weighed, limit, colourOf = functionColour) {
  return weighed
    .sort((a, b) => b[1] - a[1])
    .slice(0, limit)
    .map(([fn, weight]) =>
      entry(report.functions[fn].short, weight, colourOf(fn), () => choose(fn)),
    );
}

/** Its callers, and its callees. @param {number} fn */
function neighbours(fn) {
  const { nodes, functionOfNode: own } = report;
  const callers = totalsOnce((node) => (own[node] === fn ? own[nodes.parent[node]] : -1));
  const callees = totalsOnce((node) => (own[nodes.parent[node]] === fn ? own[node] : -1));
  return [callers, callees].map((totals) => functionEntries([...totals], MAX_LINKS));
}

/** A column for each peer; or for the worst of each few, where they are many. @param {number} fn */
function distribution(fn) {
  const { list } = peers();
  if (list.length < 2) return [];
  const under = nodesUnder((other) => other === fn);
  const bins = Int8Array.from(report.contexts.node, (node, context) =>
    under[node] && isInCategory(context) ? 0 : -1,
  );
  const values = list.map((peer) => weighPeer(peer, bins, new Float64Array(1))[0]);
  const { min, mean, max, worst } = spread(values);
  const size = Math.ceil(values.length / MAX_COLUMNS);
  const columns = [];
  for (let first = 0; first < values.length; first += size) {
    const peer = first + spread(values.slice(first, first + size)).worst;
    const style = { "--height": cssShare(values[peer] / max) };
    const title = `${list[peer].name}: ${formatWeight(values[peer])}`;
    const onclick = () => update({ rows: rowsOfPeer(list[peer]) });
    columns.push(element("i", { style, title, onclick }));
  }
  const style = {
    "--mean": cssShare(mean / max),
    "--colour": functionColour(fn),
    gap: columns.length > 64 ? 0 : "2px",
  };
  const [least, middle, most] = [min, mean, max].map(formatWeight);
  return [
    element("div.columns", { style }, ...columns),
    tag("p.detail", `min ${least} · mean ${middle} · max ${most} in ${list[worst].name}`),
  ];
}

/** @param {number} fn */
function hotLines(fn) {
  return linesOfFunction(fn)
    .slice(0, MAX_LINKS)
    .map(({ file, line, total }) => {
      const offset = line < 0 ? "other places" : `+0x${line.toString(16)}`;
      const text = file ? `${baseName(report.files[file].path)}:${line}` : offset;
      return entry(text, total, "var(--heat-colour)", () => update({ tab: "source", file }));
    });
}

/** @param {number} fn */
function describeFunction(fn) {
  const { name, short, module } = report.functions[fn];
  const { whole, ofFunction } = profile();
  const figure = (/** @type {string} */ title, /** @type {number} */ weight) =>
    tag(
      "div",
      tag("h3", title),
      tag("p.figure", formatShare(weight / whole), tag("small", formatWeight(weight))),
    );
  const [callers, callees] = neighbours(fn);
  const kernel = report.kernels.find((candidate) => candidate.function === fn);
  const close = button("icon", "entry", () => update({ chosen: null }), "×");
  close.setAttribute("aria-label", "Back to the hot spots");
  return [
    tag("div.heading", tag("h2", short), close),
    name !== short && tag("p.detail.full-name", name),
    tag("p.detail", module),
    tag("div.figures", figure("Self", ofFunction.self[fn]), figure("Total", ofFunction.total[fn])),
    kernel && section("Stall reasons, in the whole run", stallList(addStalls(kernel.places))),
    section(`Total in each ${peers().noun}`, distribution(fn)),
    section("Hot lines", hotLines(fn)),
    section(kernel ? "Launched by" : "Called by", callers),
    section("Calls", callees),
  ];
}

/** @param {string} title @param {string} measure @param {HTMLElement[]} entries */
function rankedList(title, measure, entries) {
  return entries.length
    ? [tag("div.heading", tag("h2", title), tag("span.hint", measure)), ...entries]
    : [];
}

function describeHotSpots() {
  const matches = found();
  const weighed = (/** @type {Float64Array} */ weights) =>
    ranking(weights).map((fn) => /** @type {[number, number]} */ ([fn, weights[fn]]));
  if (matches) {
    const hits = weighed(profile().ofFunction.total).filter(([fn]) => matches.functions[fn]);
    return rankedList("Found", "total", functionEntries(hits, MAX_FOUND));
  }
  const { work, waits, categoryOfWait } = hotSpots();
  const waitEntries = functionEntries(weighed(waits), MAX_LINKS, (fn) =>
    categoryColour(categoryOfWait[fn]),
  );
  return [
    ...rankedList("Hot spots", "own work", functionEntries(weighed(work), MAX_HOT_SPOTS)),
    ...rankedList("Waits", "by call", waitEntries),
  ];
}

export function drawInspector() {
  fill(
    byId("inspector"),
    ...(state.chosen === null ? describeHotSpots() : describeFunction(state.chosen)),
  );
}
