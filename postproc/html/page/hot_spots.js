// Work and waiting, ranked apart: a wait is named by the call that the program made.
import { ownerOfNode, report } from "./report.js";
import { isInCategory, selection } from "./selection.js";
import { remembered, state } from "./state.js";

/** @param {number} category */
export function isWork(category) {
  return category === 0 || report.categories[category].onGpu;
}

/** @param {number} node @param {number} category @returns {number} a function */
function waitingCall(node, category) {
  const { nodes, functionOfNode, functions, categories } = report;
  let call = ownerOfNode(node);
  for (let at = node; at; at = nodes.parent[at]) {
    if (functions[functionOfNode[at]].enters !== category) continue;
    call = at;
    // OpenMP calls the program back, which may call it again.
    if (categories[category].key === "openmp") break;
  }
  return functionOfNode[call];
}

/** The weight of each function's own work, and of the waits in each call. */
export const hotSpots = remembered(
  () => [selection(), state.category],
  () => {
    const { contexts, functions, functionOfNode } = report;
    const work = new Float64Array(functions.length);
    const waits = new Float64Array(functions.length);
    const categoryOfWait = new Uint8Array(functions.length);
    selection().ofContext.forEach((weight, context) => {
      if (!weight || !isInCategory(context)) return;
      const [node, category] = [contexts.node[context], contexts.category[context]];
      if (isWork(category)) {
        work[functionOfNode[node]] += weight;
      } else {
        const call = waitingCall(node, category);
        waits[call] += weight;
        categoryOfWait[call] = category;
      }
    });
    return { work, waits, categoryOfWait };
  },
);
