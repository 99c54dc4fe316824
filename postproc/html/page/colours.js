// One meaning for each colour, in every view: cool hues are work, and the others are waits.
import { ranking } from "./numbers.js";
import { functionOfContext, report } from "./report.js";
import { remembered } from "./state.js";

const SERIES = 7;
const WORK_HUES = [255, 215, 185, 275, 235, 165];

/** @param {number} category */
export function categoryColour(category) {
  return `var(--${report.categories[category].key})`;
}

/** @param {number} place in a ranking. All past the first few share one. */
export function seriesColour(place) {
  return place >= 0 && place < SERIES ? `var(--series-${place})` : "var(--rest)";
}

/** Colours come from the whole run, so that they stay while the selection changes. */
export const wholeRun = remembered(
  () => [],
  () => {
    const { categories, contexts, functions, nodes, functionOfNode, byGroup } = report;
    const mixed = -1;
    const unseen = -2;
    const join = (/** @type {number} */ a, /** @type {number} */ b) =>
      a === unseen ? b : b === unseen || a === b ? a : mixed;

    const ofNode = new Int8Array(nodes.parent.length).fill(unseen);
    const work = new Float64Array(functions.length);
    const gpuWork = new Float64Array(functions.length);
    for (let i = 0; i < byGroup.start[byGroup.thinned.length]; i++) {
      const context = byGroup.context[i];
      const category = contexts.category[context];
      ofNode[contexts.node[context]] = join(ofNode[contexts.node[context]], category);
      if (categories[category].onGpu) gpuWork[functionOfContext(context)] += byGroup.weight[i];
      else if (category === 0) work[functionOfContext(context)] += byGroup.weight[i];
    }
    const ofFunction = new Int8Array(functions.length).fill(unseen);
    for (let node = ofNode.length - 1; node > 0; node--) {
      const fn = functionOfNode[node];
      const parent = nodes.parent[node];
      // The CPU code that launches a kernel is not a kernel.
      const passed = categories[ofNode[node]]?.onGpu ? mixed : ofNode[node];
      ofNode[parent] = join(ofNode[parent], passed);
      ofFunction[fn] = join(ofFunction[fn], ofNode[node]);
    }
    const kernels = ranking(gpuWork).slice(0, SERIES - 2);
    const hottest = [...ranking(work).slice(0, SERIES - kernels.length), ...kernels];
    const modules = [
      ...new Set([...ranking(work), ...work.keys()].map((i) => functions[i].module)),
    ];
    const hues = new Map(modules.map((name, i) => [name, WORK_HUES[i % WORK_HUES.length]]));
    return { ofNode, ofFunction, hottest, hues };
  },
);

/**
 * @param {number} fn
 * @param {number} category the only one below this call of it, or else negative
 */
export function functionColour(fn, category = wholeRun().ofFunction[fn]) {
  if (category < 0 && report.functions[fn].name === "[blocked]") return "var(--blocked)";
  if (category > 0) return categoryColour(category);
  return `oklch(var(--work-tone) ${wholeRun().hues.get(report.functions[fn].module)})`;
}

/** A canvas needs numbers. @param {string} colour any that CSS takes @returns {number[]} */
export function toRgb(colour) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = colour;
  const channels = getComputedStyle(probe).color.match(/[\d.]+/g) ?? [];
  probe.remove();
  return channels.slice(0, 3).map(Number);
}
