// Unpacks the data that the writer put at the end of the page. docs/html.md gives its layout.
import { byId } from "./dom.js";
import { addTo } from "./numbers.js";

/**
 * @typedef {object} Row a line of the timeline
 * @property {string} name
 * @property {string} host
 * @property {number} rank
 * @property {number} stage rows of a rank that have the same one worked side by side
 * @property {number} group CPU_ROWS, GPU_ROWS, or another for rows that are only in the timeline
 *
 * @typedef {object} FunctionInfo
 * @property {string} name
 * @property {string} short
 * @property {string} module
 * @property {number} enters the category of the library that it is an entry to, or else 0
 *
 * @typedef {{first: number, lines: string[]}} Excerpt
 * @typedef {{file: number, line: number, samples: number[]}} StalledPlace samples by reason
 *
 * @typedef {object} Kernel or the copies in one direction, or the memsets
 * @property {number} function
 * @property {number} count
 * @property {number} ns
 * @property {number} bytes
 * @property {StalledPlace[]} places where `file` is 0, `line` is an offset, or -1 for all others
 *
 * @typedef {object} Description
 * @property {string} program
 * @property {number} startedMs since the Unix epoch
 * @property {string} counter its name, or "" if weights are nanoseconds
 * @property {boolean} hasRanks
 * @property {number} samples
 * @property {{label: string, text: string, warns: boolean}[]} facts
 * @property {number} startNs of the first slice, since the run started
 * @property {number} durationNs
 * @property {number} sliceNs
 * @property {number} slices
 * @property {{key: string, name: string, onGpu: boolean}[]} categories the first is work
 * @property {Row[]} rows
 * @property {FunctionInfo[]} functions
 * @property {{path: string, excerpts: Excerpt[], changed?: boolean, newer?: boolean}[]} files 0
 *   stands for none
 * @property {{function: number[], file: number[], line: number[]}} places
 * @property {{parent: number[], place: number[]}} nodes depth first, from the root
 * @property {{node: number[], category: number[]}} contexts
 * @property {Kernel[]} kernels
 * @property {{name: string, meaning: string}[]} reasons
 *
 * @typedef {object} Cells cell i has the entries from start[i] up to start[i + 1]
 * @property {Uint32Array} start
 * @property {Uint8Array} thinned
 * @property {Uint32Array} context
 * @property {Float64Array} weight
 */

const MAX_PLAIN_NAME = 60;

export const CPU_ROWS = 0;
export const GPU_ROWS = 1;

/**
 * Filled by loadReport().
 * @type {Description & {byGroup: Cells, byRow: Cells, bySlice: Cells, functionOfNode: Int32Array}}
 */
export const report = /** @type {any} */ ({});

/** @param {string} id */
function unpack(id) {
  const holder = document.getElementById(id);
  if (!holder || !byId("end")) throw new Error("the file is cut short");
  const text = atob(holder.textContent ?? "");
  holder.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate")));
}

/** @param {string} id @param {number} count @returns {Promise<Cells>} */
async function unpackCells(id, count) {
  const bytes = new Uint8Array(await unpack(id).arrayBuffer());
  let at = 0;
  const take = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  const start = new Uint32Array(count + 1);
  const thinned = new Uint8Array(count);
  const context = new Uint32Array(bytes.length >> 1);
  const weight = new Float64Array(bytes.length >> 1);
  for (let cell = 0, entry = 0; cell < count; cell++) {
    const head = take();
    thinned[cell] = head & 1;
    const quantum = head & 1 ? take() / take() : 1;
    for (let left = head >> 1, number = 0; left > 0; left--, entry++) {
      context[entry] = number += take();
      weight[entry] = take() * quantum;
    }
    start[cell + 1] = entry;
  }
  return { start, thinned, context, weight };
}

/** Instances of a template, and overloads, would otherwise look alike. */
function tellNamesApart() {
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const { short } of report.functions) addTo(uses, short, 1);
  for (const info of report.functions)
    if (uses.get(info.short) !== 1 && info.name.length <= MAX_PLAIN_NAME) info.short = info.name;
}

export async function loadReport() {
  const descriptions = await Promise.all(["run", "code"].map((id) => unpack(id).json()));
  Object.assign(report, { kernels: [], reasons: [] }, ...descriptions);
  [report.byGroup, report.byRow, report.bySlice] = await Promise.all([
    unpackCells("by-group", GPU_ROWS + 1),
    unpackCells("by-row", report.rows.length),
    unpackCells("by-slice", report.rows.length * report.slices),
  ]);
  const { nodes, places, contexts } = report;
  // These come as differences, which compress better.
  nodes.parent = nodes.parent.map((distance, node) => node - distance);
  for (let i = 1; i < contexts.node.length; i++) contexts.node[i] += contexts.node[i - 1];
  report.functionOfNode = Int32Array.from(nodes.place, (place) => places.function[place]);
  report.functionOfNode[0] = -1;
  for (const kernel of report.kernels) report.functions[kernel.function].module = "GPU";
  tellNamesApart();
}

/** @param {number} node @returns {number} the node whose self it is: [blocked] is its caller's */
export function ownerOfNode(node) {
  const caller = report.nodes.parent[node];
  const isBlocked = report.functions[report.functionOfNode[node]].name === "[blocked]";
  return isBlocked && caller ? caller : node;
}

/** @param {number} context @returns {number} its innermost function */
export function functionOfContext(context) {
  return report.functionOfNode[report.contexts.node[context]];
}

/** @param {number} slice @returns {number} when it starts */
export function sliceTime(slice) {
  return report.startNs + Math.min(slice * report.sliceNs, report.durationNs);
}

/** @param {Row} row */
export function rowTitle(row) {
  return report.hasRanks ? `rank ${row.rank} · ${row.name}` : row.name;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
