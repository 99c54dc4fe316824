// The selection's weights on the call tree, and by function and source line.
import { addTo } from "./numbers.js";
import { ownerOfNode, report } from "./report.js";
import { isInCategory, selection } from "./selection.js";
import { remembered, state } from "./state.js";

/**
 * Marks the nodes that have no caller with the same label. Summing those counts recursion once.
 * @param {ArrayLike<number>} labels of each node
 * @param {number} labelCount
 */
function findOutermost(labels, labelCount) {
  const { parent } = report.nodes;
  const onPath = new Uint32Array(labelCount);
  const outermost = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    for (let left = node - 1; left !== parent[node]; left = parent[left]) onPath[labels[left]]--;
    outermost[node] = onPath[labels[node]]++ ? 0 : 1;
  }
  return outermost;
}

/** What no selection changes. A node's subtree reaches up to its `end`. */
export const shape = remembered(
  () => [],
  () => {
    const { parent, place } = report.nodes;
    const end = Uint32Array.from(parent, (_, node) => node + 1);
    for (let node = parent.length - 1; node > 0; node--)
      end[parent[node]] = Math.max(end[parent[node]], end[node]);
    return {
      end,
      outermostOfFunction: findOutermost(report.functionOfNode, report.functions.length),
      outermostOfPlace: findOutermost(place, report.places.line.length),
    };
  },
);

/** @typedef {{self: Float64Array, total: Float64Array}} Weights */

/**
 * @param {Weights} ofNode
 * @param {ArrayLike<number>} labels
 * @param {number} labelCount
 * @param {Uint8Array} outermost
 * @returns {Weights}
 */
function flatten(ofNode, labels, labelCount, outermost) {
  const self = new Float64Array(labelCount);
  const total = new Float64Array(labelCount);
  for (let node = 1; node < labels.length; node++) {
    self[labels[ownerOfNode(node)]] += ofNode.self[node];
    if (outermost[node]) total[labels[node]] += ofNode.total[node];
  }
  return { self, total };
}

export const profile = remembered(
  () => [selection(), state.category],
  () => {
    const { nodes, contexts, functions, places, functionOfNode } = report;
    const self = new Float64Array(nodes.parent.length);
    selection().ofContext.forEach((weight, context) => {
      if (isInCategory(context)) self[contexts.node[context]] += weight;
    });
    const total = self.slice();
    for (let node = total.length - 1; node > 0; node--) total[nodes.parent[node]] += total[node];
    const ofNode = { self, total };
    return {
      whole: total[0],
      ofNode,
      ofFunction: flatten(ofNode, functionOfNode, functions.length, shape().outermostOfFunction),
      ofPlace: flatten(ofNode, nodes.place, places.line.length, shape().outermostOfPlace),
    };
  },
);

/**
 * Sums the nodes' totals by a key, counting a stack once for each, however often that recurs in it.
 * @param {(node: number) => number} keyOf negative to leave the node out
 */
export function totalsOnce(keyOf) {
  const { total } = profile().ofNode;
  const { end } = shape();
  /** @type {Map<number, number>} */
  const totals = new Map();
  const countedUpTo = new Map();
  for (let node = 1; node < total.length; node++) {
    const key = total[node] ? keyOf(node) : -1;
    if (key < 0 || node < (countedUpTo.get(key) ?? 0)) continue;
    countedUpTo.set(key, end[node]);
    addTo(totals, key, total[node]);
  }
  return totals;
}

/** Marks the nodes whose stack has such a function. @param {(fn: number) => unknown} isWanted */
export function nodesUnder(isWanted) {
  const { parent } = report.nodes;
  const under = new Uint8Array(parent.length);
  for (let node = 1; node < parent.length; node++)
    under[node] = under[parent[node]] || isWanted(report.functionOfNode[node]) ? 1 : 0;
  return under;
}

/** The functions that the search finds and the nodes under them; null without a search. */
export const found = remembered(
  () => [state.search],
  () => {
    if (!state.search) return null;
    const text = state.search.toLowerCase();
    /** @type {RegExp | undefined} */
    let pattern;
    try {
      // "[blocked]" and "operator()" are names, which as patterns would find nearly everything.
      if (!/^\[[^-]*\]$|\(\)/.test(text)) pattern = new RegExp(state.search, "i");
    } catch {
      // It is plain text, then.
    }
    const functions = report.functions.map(
      ({ name }) => name.toLowerCase().includes(text) || pattern?.test(name) === true,
    );
    return { functions, nodes: nodesUnder((fn) => functions[fn]) };
  },
);
