// What the user has chosen. Every change goes through update(), which draws the page again.

/** @typedef {[number, number]} Range from the first up to, but without, the second */

export const state = {
  tab: "flame",
  onGpu: false,
  /** @type {Range | null} selected slices of time */
  span: null,
  /** @type {Range | null} selected rows */
  rows: null,
  /** @type {Range | null} the slices that the timeline is zoomed to */
  shownSpan: null,
  /** @type {Range | null} */
  shownRows: null,
  /** @type {number | null} the only category to count */
  category: null,
  showsIdle: false,
  coloursFunctions: false,
  search: "",
  /** @type {number | null} the selected function */
  chosen: null,
  bottomUp: false,
  /** @type {number[]} the functions on the way to the flame graph's widest frame */
  zoom: [],
  /** @type {number | null} the source view's file, if not the selected function's */
  file: null,
};

/** @param {Partial<typeof state>} changes */
export function update(changes = {}) {
  Object.assign(state, changes);
  dispatchEvent(new Event("statechange"));
}

/** @param {number} chosen a function */
export function choose(chosen) {
  update({ chosen, file: null });
}

/** @param {Range | null} range null for everything @param {number} value */
export function within(range, value) {
  return !range || (value >= range[0] && value < range[1]);
}

/**
 * Returns a function that calls `compute` only when something that `inputs` lists has changed.
 * @template T
 * @param {() => unknown[]} inputs
 * @param {() => T} compute
 * @returns {() => T}
 */
export function remembered(inputs, compute) {
  /** @type {{inputs: unknown[], value: T} | undefined} */
  let last;
  return () => {
    const now = inputs();
    if (!last?.inputs.every((input, i) => input === now[i]))
      last = { inputs: now, value: compute() };
    return last.value;
  };
}
