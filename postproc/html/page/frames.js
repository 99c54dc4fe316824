// The flame graph's tree. Calls of one function from different lines merge into one frame, and
// only the frames that are looked at are ever made.
import { profile, shape } from "./profile.js";
import { report } from "./report.js";

/**
 * @typedef {object} Frame
 * @property {number} fn -1 for the root
 * @property {number} weight
 * @property {number[]} nodes those that it stands for
 * @property {number[]} weights of each of them; bottom-up, that of the leaf it was reached from
 * @property {Frame | null} parent
 * @property {Frame[]} [children]
 */

/** @returns {Frame} */
export function rootFrame() {
  const { whole } = profile();
  return { fn: -1, weight: whole, nodes: [0], weights: [whole], parent: null };
}

/**
 * Callees, or bottom-up callers, the heaviest first.
 * @param {Frame} frame
 * @param {boolean} bottomUp
 */
export function childFrames(frame, bottomUp) {
  if (frame.children) return frame.children;
  const { self, total } = profile().ofNode;
  const { end } = shape();
  /** @type {Map<number, Frame>} */
  const children = new Map();
  const add = (/** @type {number} */ node, /** @type {number} */ weight) => {
    if (!node || !weight) return;
    const fn = report.functionOfNode[node];
    const child = children.get(fn) ?? { fn, weight: 0, nodes: [], weights: [], parent: frame };
    children.set(fn, child);
    child.weight += weight;
    child.nodes.push(node);
    child.weights.push(weight);
  };
  if (!bottomUp) {
    for (const node of frame.nodes)
      for (let child = node + 1; child < end[node]; child = end[child]) add(child, total[child]);
  } else if (frame.parent) {
    frame.nodes.forEach((node, i) => add(report.nodes.parent[node], frame.weights[i]));
  } else {
    self.forEach((weight, node) => add(node, weight));
  }
  return (frame.children = [...children.values()].sort((a, b) => b.weight - a.weight));
}

/** @param {Frame} frame @returns {Frame[]} from the root down to it */
export function lineage(frame) {
  const frames = [];
  for (let /** @type {Frame | null} */ at = frame; at; at = at.parent) frames.push(at);
  return frames.reverse();
}

/** @param {Frame} frame @returns {number[]} the functions that lead to it */
export function pathTo(frame) {
  return lineage(frame)
    .slice(1)
    .map((step) => step.fn);
}

/** Follows a path as far as it exists. @param {Frame} frame @param {number[]} path */
export function follow(frame, path, /** @type {boolean} */ bottomUp) {
  for (const fn of path) {
    const next = childFrames(frame, bottomUp).find((child) => child.fn === fn);
    if (!next) break;
    frame = next;
  }
  return frame;
}
