// Starts the page, draws it after each change, and handles the keys that work everywhere.
import { button, byId, fill, hideTooltip, notice, switcher } from "./dom.js";
import { flameView } from "./flame.js";
import { functionsView } from "./functions.js";
import { drawInspector } from "./inspector.js";
import { kernelsView } from "./kernels.js";
import { counted, formatShare, sum } from "./numbers.js";
import { found, profile } from "./profile.js";
import { ranksView } from "./ranks.js";
import { loadReport, report } from "./report.js";
import { sourceView } from "./source.js";
import { state, update } from "./state.js";
import { drawSummary, runView } from "./summary.js";
import { deviceChange, drawTimeline } from "./timeline.js";
import { listenToTimeline } from "./timeline_input.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const helpDialog = /** @type {HTMLDialogElement} */ (byId("help"));
const darkPreference = matchMedia("(prefers-color-scheme: dark)");

function availableViews() {
  return [
    { id: "flame", title: "Flame graph", draw: flameView },
    { id: "functions", title: "Functions", draw: functionsView },
    { id: "ranks", title: report.hasRanks ? "Ranks" : "Threads", draw: ranksView },
    { id: "source", title: "Source", draw: sourceView },
    ...(report.kernels.length ? [{ id: "kernels", title: "Kernels", draw: kernelsView }] : []),
    { id: "run", title: "Run", draw: runView },
  ];
}

/** @param {string} tab */
function openView(tab) {
  update({ tab, ...(tab === "kernels" && !state.onGpu && deviceChange(true)) });
}

function drawViewTools() {
  const tabs = availableViews().map(({ id, title }) => {
    const isOpen = id === state.tab;
    const tab = button("tab", isOpen ? "tab" : "", () => openView(id), title);
    tab.setAttribute("role", "tab");
    tab.setAttribute("aria-selected", `${isOpen}`);
    tab.tabIndex = isOpen ? 0 : -1;
    tab.onfocus = () => (tab.dataset.key = "tab");
    return tab;
  });
  fill(byId("tabs"), ...tabs);
  /** @type {(no: string, yes: string) => [string, boolean][]} */
  const either = (no, yes) => [
    [no, false],
    [yes, true],
  ];
  const isFlame = state.tab === "flame";
  fill(
    byId("view-tools"),
    isFlame &&
      state.zoom.length > 0 &&
      button("plain", "tab", () => update({ zoom: [] }), "Zoom out"),
    isFlame &&
      switcher(either("Top down", "Bottom up"), state.bottomUp, (bottomUp) =>
        update({ bottomUp, zoom: [] }),
      ),
    report.kernels.length > 0 &&
      switcher(either("CPU", "GPU"), state.onGpu, (onGpu) => update(deviceChange(onGpu))),
  );
}

/** What the view last scrolled to. */
let scrolledTo = "";

function drawView() {
  const holder = byId("view");
  if (state.tab === "kernels" && !state.onGpu) state.tab = "functions";
  const view = availableViews().find(({ id }) => id === state.tab) ?? availableViews()[0];
  const isEmpty = !profile().whole && view.id !== "run";
  const content = isEmpty ? notice("Nothing was sampled in this selection.") : view.draw();
  const { scrollTop } = holder;
  if (holder.firstChild !== content) fill(holder, content);
  holder.setAttribute("aria-label", view.title);

  const target = /** @type {HTMLElement | null} */ (holder.querySelector("[data-target]"));
  const place = `${view.id} ${state.zoom} ${target?.dataset.target}`;
  const start = target ? target.offsetTop - holder.clientHeight / 3 : 0;
  holder.scrollTop = place === scrolledTo ? scrollTop : start;
  scrolledTo = place;
}

function drawMatches() {
  const nodes = found()?.nodes;
  const { whole, ofNode } = profile();
  fill(byId("matches"), nodes && formatShare(sum(ofNode.self.filter((_, i) => nodes[i])) / whole));
}

function drawPage() {
  const key = /** @type {HTMLElement | null} */ (document.activeElement)?.dataset.key;
  hideTooltip();
  drawSummary();
  drawTimeline();
  drawView();
  drawViewTools();
  drawInspector();
  drawMatches();
  /** @type {HTMLElement | null} */
  const heir = document.querySelector(`[data-key="${key}"]`);
  if (key) heir?.focus();
}

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : darkPreference.matches;
  root.dataset.theme = isDark ? "light" : "dark";
  update();
}

function undo() {
  searchBox.value = "";
  if (state.search) update({ search: "" });
  else if (state.tab === "flame" && state.zoom.length) update({ zoom: [] });
  else if (state.shownSpan || state.shownRows) update({ shownSpan: null, shownRows: null });
  else update({ span: null, rows: null, category: null, chosen: null });
}

function focusView() {
  /** @type {HTMLElement | null} */
  const start =
    document.querySelector("#view [tabindex='0']") ?? document.querySelector("[data-key=tab]");
  start?.focus();
}

/** @param {KeyboardEvent} event */
function onPageKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || helpDialog.open) return;
  /** @type {Record<string, () => void>} */
  const actions = { Escape: undo };
  if (event.target === searchBox) {
    actions.Enter = focusView;
  } else if (!(event.target instanceof HTMLSelectElement)) {
    actions["/"] = () => (searchBox.focus(), searchBox.select());
    actions["?"] = () => helpDialog.showModal();
    actions.d = toggleTheme;
    actions.t = () => byId("plot").focus();
    availableViews().forEach(({ id }, i) => (actions[i + 1] = () => (openView(id), focusView())));
  }
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

/** @param {KeyboardEvent} event */
function onTabKey({ key }) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step) return;
  const ids = availableViews().map(({ id }) => id);
  openView(ids[(ids.indexOf(state.tab) + step + ids.length) % ids.length]);
}

function startPage() {
  document.title = `${report.program} · ebs`;
  fill(byId("program"), report.program);
  const started = new Date(report.startedMs).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  fill(
    byId("subtitle"),
    `${counted(report.samples, report.kernels.length ? "CPU sample" : "sample")} · ${started}`,
  );
  /** @type {HTMLElement} */ (document.querySelector("main")).hidden = false;
  searchBox.oninput = () => update({ search: searchBox.value.trim() });
  byId("theme").onclick = toggleTheme;
  byId("show-help").onclick = () => helpDialog.showModal();
  byId("tabs").onkeydown = onTabKey;
  listenToTimeline();
  addEventListener("keydown", onPageKey);
  addEventListener("statechange", drawPage);
  addEventListener("resize", drawPage);
  darkPreference.onchange = drawPage;
  drawPage();
}

try {
  await loadReport();
  startPage();
} catch (error) {
  fill(byId("failure"), `This report cannot be shown. ${error}`);
  byId("failure").hidden = false;
  console.error(error);
}
document.body.dataset.ready = "";
