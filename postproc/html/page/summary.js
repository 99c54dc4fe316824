// The cards at the top, and the facts of the run.
import { balance, peers, rowsOfPeer } from "./balance.js";
import { categoryColour } from "./colours.js";
import { bar, button, byId, element, fill, swatch, tag } from "./dom.js";
import { hotSpots } from "./hot_spots.js";
import { counted, formatMoment, formatShare, formatTime, ranking, sum } from "./numbers.js";
import { profile } from "./profile.js";
import { report, sliceTime } from "./report.js";
import { formatWeight, idleRows, selectedRows, selection } from "./selection.js";
import { choose, state, update } from "./state.js";

/** @param {string} id @param {string} title @param {import("./dom.js").Child[]} children */
function card(id, title, ...children) {
  return element("div.card.panel", { id }, tag("h2", title), ...children);
}

function spanLength() {
  const [from, to] = (state.span ?? [0, report.slices]).map(sliceTime);
  return to - from;
}

function timeCard() {
  const rows = selectedRows();
  const ranks = new Set(rows.map((row) => report.rows[row].rank)).size;
  const busy = rows.filter((row) => !idleRows().has(row)).length || rows.length;
  const size = counted(busy, state.onGpu ? "stream" : "thread");
  return card(
    "duration",
    state.span ? "Selected span" : "Elapsed",
    tag("p.figure", formatTime(spanLength())),
    tag("p.detail", report.hasRanks && `${counted(ranks, "rank")} · `, size),
  );
}

function categoriesCard() {
  const { ofCategory } = selection();
  const whole = sum(ofCategory);
  const present = [...ofCategory.keys()].filter((i) => ofCategory[i] || i === state.category);
  const isLeftOut = (/** @type {number} */ i) => state.category !== null && state.category !== i;
  const legend = present.map((i) => {
    const toggle = button(
      "legend",
      `category ${i}`,
      () => update({ category: state.category === i ? null : i }),
      swatch(categoryColour(i)),
      report.categories[i].name,
      tag("b", formatShare(ofCategory[i] / whole)),
    );
    toggle.title = `${formatWeight(ofCategory[i])}. Click to count only this.`;
    toggle.setAttribute("aria-pressed", `${state.category === i}`);
    return toggle;
  });
  const parts = present.map((i) => ({
    share: ofCategory[i] / whole,
    colour: isLeftOut(i) ? "var(--line)" : categoryColour(i),
  }));
  const what = state.onGpu ? "GPU time" : report.counter || "thread time";
  return card(
    "categories",
    `Where ${formatWeight(whole)} of ${what} went`,
    bar(parts),
    tag("p.legends", ...legend),
  );
}

function balanceCard() {
  const { list, noun } = peers();
  const { lengths, saving } = balance();
  const { mean, max, worst } = lengths;
  if (list.length < 2 || !max || noun === "stream") return null;
  const isTime = state.onGpu || !report.counter;
  const select = () => update({ rows: rowsOfPeer(list[worst]) });
  return card(
    "balance",
    `Balanced ${noun}s would save`,
    tag(
      "p.figure",
      formatWeight(saving),
      isTime && tag("small", formatShare(saving / spanLength())),
    ),
    tag(
      "p.detail",
      button("link", "worst", select, list[worst].name),
      ` does ${(max / mean).toFixed(2)}× the mean work`,
    ),
  );
}

function hottestCard() {
  const { whole } = profile();
  const { work } = hotSpots();
  const [fn] = ranking(work);
  if (fn === undefined) return null;
  const self = work[fn];
  return card(
    "hottest",
    state.onGpu ? "Longest on the GPU" : "Hottest function",
    tag("p.figure", formatShare(self / whole), tag("small", formatWeight(self))),
    tag(
      "p.detail",
      button("link", "hottest", () => choose(fn), report.functions[fn].short),
    ),
  );
}

export function drawSummary() {
  const warnings = report.facts.filter((fact) => fact.warns);
  const lines = warnings.map(({ label, text }) => tag("p", tag("b", `${label}: `), text));
  fill(
    byId("summary"),
    timeCard(),
    categoriesCard(),
    balanceCard(),
    hottestCard(),
    lines.length > 0 && tag("div.warnings", ...lines),
  );
}

export function runView() {
  const slices = `${counted(report.slices, "slice")} of ${formatMoment(report.sliceNs, report.sliceNs / 10)}`;
  const facts = [...report.facts, { label: "Timeline", text: slices }];
  return tag(
    "dl.facts",
    ...facts.flatMap(({ label, text }) => [tag("dt", label), tag("dd", text)]),
  );
}
