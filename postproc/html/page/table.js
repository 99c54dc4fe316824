// A table that sorts by any column, and whose rows the keys can reach.
import { bar, button, element, tag } from "./dom.js";
import { counted, formatShare } from "./numbers.js";
import { update } from "./state.js";

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [help]
 * @property {"name" | "text" | "number" | "chart"} kind
 * @property {(row: T) => number | string} value to sort by
 * @property {(row: T) => import("./dom.js").Child} [show] by default, the value
 */

const PAGE_ROWS = 100;

/** @type {Map<string, {title: string, reversed: boolean, limit: number}>} */
const tableSettings = new Map();

/** @param {number} share @param {string} colour */
export function shareCell(share, colour) {
  return tag("span.share", tag("span", formatShare(share)), bar([{ share, colour }]));
}

/** @param {KeyboardEvent} event */
export function onRowKey(event) {
  const row = /** @type {HTMLElement} */ (event.target);
  if (row.tagName !== "TR") return;
  const rows = [...(row.parentElement?.querySelectorAll("tr[tabindex]") ?? [])];
  const at = rows.indexOf(row);
  const place = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (event.key === "Enter") row.click();
  else if (place === undefined) return;
  else /** @type {HTMLElement | undefined} */ (rows[place])?.focus();
  event.preventDefault();
}

/**
 * @template T
 * @param {object} table
 * @param {string} table.id under which its order is remembered
 * @param {Column<T>[]} table.columns
 * @param {string} table.sortedBy a column's title, at first
 * @param {T[]} table.rows
 * @param {(row: T) => void} table.onChoose
 * @param {(row: T) => boolean} [table.isChosen]
 */
export function sortableTable({ id, columns, sortedBy, rows, onChoose, isChosen }) {
  const settings = tableSettings.get(id) ?? { title: sortedBy, reversed: false, limit: PAGE_ROWS };
  tableSettings.set(id, settings);
  const sorted = columns.find((column) => column.title === settings.title) ?? columns[0];
  const ascends = (sorted.kind === "name" || sorted.kind === "text") !== settings.reversed;
  const keyed = rows.map((row) => ({ row, key: sorted.value(row) }));
  keyed.sort((a, b) => (ascends ? 1 : -1) * (a.key < b.key ? -1 : a.key > b.key ? 1 : 0));
  const shown = keyed.slice(0, settings.limit).map(({ row }) => row);

  const headings = columns.map((column) => {
    const sort = () => {
      settings.reversed = column === sorted && !settings.reversed;
      settings.title = column.title;
      update();
    };
    const order = column !== sorted ? undefined : ascends ? "ascending" : "descending";
    const properties = { scope: "col", title: column.help, "aria-sort": order };
    const control = button("sort", `sort ${column.title}`, sort, column.title);
    return element(`th.${column.kind}`, properties, control);
  });
  const entry = Math.max(0, isChosen ? shown.findIndex(isChosen) : 0);
  const lines = shown.map((row, i) =>
    element(
      "tr",
      {
        tabindex: i === entry ? 0 : -1,
        "data-key": `row ${i}`,
        "aria-current": isChosen?.(row) ?? false,
        onclick: () => onChoose(row),
      },
      ...columns.map(({ kind, show, value }) =>
        tag(`td.${kind}`, show ? show(row) : `${value(row)}`),
      ),
    ),
  );
  const more = () => {
    settings.limit *= 4;
    update();
  };
  const left = rows.length - shown.length;
  return tag(
    "div",
    element(
      "table.sortable",
      { id },
      tag("thead", tag("tr", ...headings)),
      element("tbody", { onkeydown: onRowKey }, ...lines),
    ),
    left > 0 && button("plain.more", "more", more, `Show more (${counted(left, "row")} left)`),
  );
}
