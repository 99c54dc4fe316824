// The flame graph. Its frames are elements, so that text, focus and screen readers just work.
import { functionColour, wholeRun } from "./colours.js";
import { byId, cssShare, element, hideTooltip, showTooltip, tag } from "./dom.js";
import { childFrames, follow, lineage, pathTo, rootFrame } from "./frames.js";
import { formatShare, sum } from "./numbers.js";
import { found, profile } from "./profile.js";
import { report } from "./report.js";
import { formatWeight } from "./selection.js";
import { remembered, state, update } from "./state.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {{frame: Frame, left: number, width: number, level: number}} Box */

const MAX_BOXES = 3000;
const MIN_BOX_PIXELS = 2;
const CALLERS_SHOWN = 2;

/** @type {number[]} the path to the frame that the keys move */
let cursor = [];

/** @param {Frame} frame */
function frameName(frame) {
  return frame.parent ? report.functions[frame.fn].short : "All";
}

/** @param {Frame} frame @returns {number} the only category below it, or else -1 */
function categoryOf({ nodes }) {
  const { ofNode } = wholeRun();
  return nodes.every((node) => ofNode[node] === ofNode[nodes[0]]) ? ofNode[nodes[0]] : -1;
}

/** What a library does inside is shown only on zooming to it. @param {Frame} frame */
function isClosed(frame) {
  const enters = report.functions[frame.fn]?.enters;
  return enters > 0 && enters === categoryOf(frame) && !state.bottomUp && !found();
}

/** The widest that fit, a level at a time. @param {Frame} top @param {number} pixels */
function placeBoxes(top, pixels) {
  const above = lineage(top).filter((_, i, all) => i === 0 || i >= all.length - 1 - CALLERS_SHOWN);
  const opens = lineage(top).some(isClosed);
  for (let least = MIN_BOX_PIXELS / pixels; ; least *= 2) {
    /** @type {Box[]} */
    const boxes = above.map((frame, level) => ({ frame, left: 0, width: 1, level }));
    for (let i = above.length - 1; i < boxes.length; i++) {
      if (!opens && isClosed(boxes[i].frame)) continue;
      let { left } = boxes[i];
      for (const frame of childFrames(boxes[i].frame, state.bottomUp)) {
        const width = frame.weight / top.weight;
        if (width < least) break;
        boxes.push({ frame, left, width, level: boxes[i].level + 1 });
        left += width;
      }
    }
    if (boxes.length <= MAX_BOXES || least > 0.5) return boxes;
  }
}

/** @param {Box} box @param {number} pixels @param {boolean} isCaller of the zoomed frame */
function drawBox({ frame, left, width, level }, pixels, isCaller) {
  const matches = found();
  const classes = [
    "div.frame",
    isCaller && "caller",
    matches && frame.parent && (matches.functions[frame.fn] ? "found" : "faded"),
  ];
  const share = formatShare(frame.weight / profile().whole);
  const style = {
    left: cssShare(left),
    width: cssShare(width),
    "--level": level,
    "--colour": frame.parent ? functionColour(frame.fn, categoryOf(frame)) : "var(--rest)",
  };
  return element(
    classes.filter(Boolean).join("."),
    {
      style,
      role: "treeitem",
      "aria-level": level + 1,
      "aria-label": `${frameName(frame)}, ${share}`,
    },
    width * pixels > 28 && tag("span", frameName(frame)),
    width * pixels > 7 * frameName(frame).length + 56 && tag("small", share),
  );
}

/** @param {PointerEvent} event @param {Frame} frame */
function explainFrame(event, frame) {
  const { whole, ofNode } = profile();
  const pair = (/** @type {string} */ label, /** @type {number} */ weight) =>
    tag("p.pair", tag("span", label), formatWeight(weight), tag("b", formatShare(weight / whole)));
  showTooltip(
    event,
    tag("h3", frame.parent ? report.functions[frame.fn].name : "All"),
    frame.parent && tag("p.detail", report.functions[frame.fn].module),
    pair("Total", frame.weight),
    !state.bottomUp && pair("Self", sum(frame.nodes.map((node) => ofNode.self[node]))),
    isClosed(frame) && tag("p.hint", "Zoom in to see inside."),
  );
}

/** @param {Box[]} boxes in order of level @param {number} at @param {string} key */
function neighbour(boxes, at, key) {
  const { level, left, width } = boxes[at];
  const sideways = { ArrowLeft: at - 1, ArrowRight: at + 1 }[key];
  if (sideways !== undefined) return boxes[sideways]?.level === level ? sideways : at;
  const wanted = level + (key === "ArrowUp" ? -1 : 1);
  const overlaps = (/** @type {Box} */ box) =>
    Math.min(box.left + box.width, left + width) - Math.max(box.left, left) > 1e-9;
  const next = boxes.findIndex((box) => box.level === wanted && overlaps(box));
  return next < 0 ? at : next;
}

/** @param {Frame} frame @param {boolean} zooms */
function chooseFrame(frame, zooms) {
  cursor = pathTo(frame);
  update({ chosen: frame.parent ? frame.fn : null, file: null, ...(zooms && { zoom: cursor }) });
}

const drawnFlame = remembered(
  () => [profile(), state.zoom, state.bottomUp, found(), byId("view").clientWidth],
  () => {
    const pixels = Math.max(100, byId("view").clientWidth);
    const root = rootFrame();
    const top = follow(root, state.zoom, state.bottomUp);
    const boxes = placeBoxes(top, pixels);
    const topPlace = boxes.findIndex((box) => box.frame === top);
    const items = boxes.map((box, i) => drawBox(box, pixels, i < topPlace));
    const placeOf = (/** @type {Event} */ { target }) =>
      items.indexOf(/** @type {any} */ (target).closest(".frame"));
    const listeners = {
      onpointerleave: hideTooltip,
      onpointermove(/** @type {PointerEvent} */ event) {
        const box = boxes[placeOf(event)];
        if (box) explainFrame(event, box.frame);
        else hideTooltip();
      },
      onclick(/** @type {MouseEvent} */ event) {
        const box = boxes[placeOf(event)];
        if (box) chooseFrame(box.frame, true);
      },
      onkeydown(/** @type {KeyboardEvent} */ event) {
        const at = placeOf(event);
        if (at < 0 || (event.key !== "Enter" && !event.key.startsWith("Arrow"))) return;
        event.preventDefault();
        if (event.key === "Enter") chooseFrame(boxes[at].frame, true);
        else chooseFrame(boxes[neighbour(boxes, at, event.key)].frame, false);
      },
    };
    const style = { "--levels": boxes[boxes.length - 1].level + 1 };
    const properties = { style, role: "tree", "aria-label": "Flame graph", ...listeners };
    return { graph: element("div.flame", properties, ...items), root, boxes, items, topPlace };
  },
);

export function flameView() {
  const { graph, root, boxes, items, topPlace } = drawnFlame();
  const wanted = follow(root, cursor, state.bottomUp);
  const place = boxes.findIndex((box) => box.frame === wanted);
  items.forEach((item, i) => {
    const hasCursor = i === (place < 0 ? topPlace : place);
    item.tabIndex = hasCursor ? 0 : -1;
    item.dataset.key = hasCursor ? "frame" : "";
    item.setAttribute("aria-selected", `${boxes[i].frame.fn === state.chosen}`);
  });
  return graph;
}
