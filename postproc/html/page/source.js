// Source code, with the heat of each line.
import { element, notice, tag } from "./dom.js";
import { lineTotals, linesOfFunction, weighedLines } from "./lines.js";
import { addTo, formatShare, largest, sum } from "./numbers.js";
import { profile } from "./profile.js";
import { baseName, report } from "./report.js";
import { formatWeight } from "./selection.js";
import { addStalls, stallBar } from "./stalls.js";
import { state, update } from "./state.js";
import { onRowKey } from "./table.js";

/** @typedef {import("./lines.js").Line} Line */

const KEYWORDS =
  "auto|bool|break|call|case|char|class|const|continue|def|do|double|else|end|enum|float|for|" +
  "function|if|inline|int|integer|long|namespace|real|return|size_t|static|struct|subroutine|" +
  "switch|template|then|typedef|unsigned|void|while|__global__|__device__|__shared__";

/** Colours comments, strings, numbers and keywords. @param {string} text @param {string} path */
function highlight(text, path) {
  const isFortran = /\.f(or|\d\d)?$/i.test(path);
  const comment = isFortran ? "!.*" : String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$)`;
  const literal = String.raw`"(?:\\.|[^"\\])*"|\b\d[\w.]*`;
  const keyword = String.raw`^\s*#\s*\w+|\b(?:${KEYWORDS})\b`;
  const parts = text.split(
    new RegExp(`(${comment})|(${literal})|(${keyword})`, isFortran ? "i" : ""),
  );
  const kinds = ["", "comment", "literal", "keyword"];
  return parts.map((part, i) => (part && i % 4 ? tag(`span.${kinds[i % 4]}`, part) : part));
}

/** The files that have weight, the hottest first; those with text before those without. */
function rankedFiles() {
  /** @type {Map<number, number>} */
  const totals = new Map();
  for (const { file, self } of weighedLines()) if (file) addTo(totals, file, self);
  const hasText = (/** @type {number} */ file) => Math.sign(report.files[file].excerpts.length);
  return [...totals].sort((a, b) => hasText(b[0]) - hasText(a[0]) || b[1] - a[1]);
}

/** @param {number} file @returns {Map<number, {text: string, parts: Line[]}>} by line number */
function listing(file) {
  const rows = new Map();
  for (const { first, lines } of report.files[file].excerpts)
    lines.forEach((text, i) => rows.set(first + i, { text, parts: [] }));
  for (const part of weighedLines().filter((line) => line.file === file)) {
    const text = `// in ${report.functions[part.fn].short}`;
    if (!rows.has(part.line)) rows.set(part.line, { text, parts: [] });
    rows.get(part.line).parts.push(part);
  }
  return new Map([...rows].sort((a, b) => a[0] - b[0]));
}

/** @param {number} file @param {number | undefined} target the line to bring into view */
function listingTable(file, target) {
  const rows = listing(file);
  const { whole } = profile();
  const selfOf = (/** @type {Line[]} */ parts) => sum(parts.map((part) => part.self));
  const hottest = largest([...rows.values()].map((row) => selfOf(row.parts)));
  const totals = lineTotals(file);
  const hasStalls = [...rows.values()].some((row) => row.parts.some((part) => part.stalls));
  const body = element("tbody", { onkeydown: onRowKey });
  for (const [number, { text, parts }] of rows) {
    const self = selfOf(parts);
    const total = totals.get(number) ?? 0;
    const stalls = parts.flatMap((part) => part.stalls ?? []);
    const properties = parts.length > 0 && {
      tabindex: number === target ? 0 : -1,
      "data-key": `line ${number}`,
      "data-target": number === target ? `${file}:${number}` : undefined,
      style: { "--heat": Math.sqrt(self / hottest || 0) },
      onclick: () => update({ chosen: parts[0].fn, file }),
    };
    body.append(
      element(
        body.firstChild && !rows.has(number - 1) ? "tr.after-gap" : "tr",
        properties || {},
        tag("td.number.total", total > self + 1 && formatShare(total / whole)),
        tag("td.number", self > 0 && formatWeight(self)),
        tag("td.number.heat", self > 0 && formatShare(self / whole)),
        hasStalls && tag("td.chart", stalls.length > 0 && stallBar(addStalls(stalls))),
        tag("td.line-number", `${number}`),
        tag("td.code", ...highlight(text, report.files[file].path)),
      ),
    );
  }
  const headings = [
    ...["Total %", "Self", "Self %"].map((title) => tag("th.number", title)),
    hasStalls && tag("th.chart", "Stalls"),
    tag("th.line-number", "Line"),
    tag("th"),
  ];
  return tag("table.listing", tag("thead", tag("tr", ...headings)), body);
}

export function sourceView() {
  const files = rankedFiles();
  if (!files.length)
    return notice("The selection has no line data. Compile with -g, and kernels with -lineinfo.");
  const ofChosen = state.chosen === null ? [] : linesOfFunction(state.chosen);
  const wanted = [state.file, ofChosen[0]?.file].find((at) => files.some(([file]) => file === at));
  const file = wanted ?? files[0][0];
  const candidates = [...ofChosen, ...[...weighedLines()].sort((a, b) => b.self - a.self)];
  const target = candidates.find((line) => line.file === file)?.line;

  const { path, excerpts, changed, newer } = report.files[file];
  const options = files.map(([number, self]) =>
    element(
      "option",
      { value: number, selected: number === file ? "" : undefined },
      `${baseName(report.files[number].path)} · ${formatShare(self / profile().whole)}`,
    ),
  );
  const onchange = (/** @type {any} */ event) => update({ file: Number(event.target.value) });
  return tag(
    "div",
    tag(
      "p.caption.file",
      element("select", { "aria-label": "Source file", "data-key": "file", onchange }, ...options),
      tag("span", path, !excerpts.length && " (its text is not in this report)"),
      changed && tag("span.estimate", "Changed since the run"),
      newer && !changed && tag("span.estimate", "Newer than its binary"),
    ),
    listingTable(file, target),
  );
}
