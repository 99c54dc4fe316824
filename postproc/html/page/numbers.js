// Arithmetic on lists, and numbers as people read them.

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** @param {Iterable<number>} values which are not negative */
export function largest(values) {
  let most = 0;
  for (const value of values) most = Math.max(most, value);
  return most;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** The places of the values above 0, the largest first. @param {ArrayLike<number>} values */
export function ranking(values) {
  const places = [];
  for (let i = 0; i < values.length; i++) if (values[i] > 0) places.push(i);
  return places.sort((a, b) => values[b] - values[a]);
}

/** @template K @param {Map<K, number>} totals @param {K} key @param {number} amount */
export function addTo(totals, key, amount) {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

/** Three digits and a unit. @param {number} value @param {string[]} units each 1000 of the last */
function scaled(value, units) {
  let step = 0;
  for (; value >= 999.5 && step + 1 < units.length; step++) value /= 1000;
  const digits = step === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return (value >= 999.5 ? formatWhole(value) : value.toFixed(digits)) + units[step];
}

/** @param {number} value */
export function formatWhole(value) {
  return Math.round(value).toLocaleString("en");
}

/** @param {number} ns */
export function formatTime(ns) {
  return ns ? scaled(ns, [" ns", " µs", " ms", " s"]) : "0 s";
}

/** With the digits that tell it from its neighbours. @param {number} ns @param {number} stepNs */
export function formatMoment(ns, stepNs) {
  return `${(ns / 1e9).toFixed(clamp(9 - Math.floor(Math.log10(stepNs)), 0, 9))} s`;
}

/** @param {number} count */
export function formatCount(count) {
  return scaled(count, ["", " k", " M", " G", " T"]);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return scaled(bytes, [" B", " kB", " MB", " GB", " TB"]);
}

/** @param {number} share */
export function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * (share || 0)).toFixed(1)}%`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${formatWhole(count)} ${noun}${count === 1 ? "" : "s"}`;
}
