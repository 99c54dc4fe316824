// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} selector a tag and its classes, as in "div.card.wide"
 * @param {Record<string, any>} properties attributes, `onEVENT` listeners, and a `style` object
 * @param {Child[]} children
 */
export function element(selector, properties = {}, ...children) {
  const [tagName, ...classes] = selector.split(".");
  const made = document.createElement(tagName);
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") setStyle(made, value);
    else if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  fill(made, ...children);
  return made;
}

/** @param {HTMLElement} target @param {Record<string, string | number>} style */
export function setStyle(target, style) {
  for (const [name, value] of Object.entries(style)) target.style.setProperty(name, `${value}`);
}

/** @param {HTMLElement} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} selector @param {Child[]} children */
export function tag(selector, ...children) {
  return element(selector, {}, ...children);
}

/** @param {number} share from 0 to 1 */
export function cssShare(share) {
  return `${100 * (share || 0)}%`;
}

/**
 * A button that gets the focus back when the page is drawn again, by its `key`.
 * @param {string} classes @param {string} key @param {() => void} onclick @param {Child[]} children
 */
export function button(classes, key, onclick, ...children) {
  return element(`button.${classes}`, { "data-key": key, onclick }, ...children);
}

/**
 * @template T
 * @param {[string, T][]} options
 * @param {T} chosen
 * @param {(value: T) => void} choose
 */
export function switcher(options, chosen, choose) {
  const buttons = options.map(([name, value]) => {
    const option = button("option", `option ${name}`, () => choose(value), name);
    option.setAttribute("aria-pressed", `${value === chosen}`);
    return option;
  });
  return element("div.switcher", { role: "group" }, ...buttons);
}

/** @param {string} colour */
export function swatch(colour) {
  return element("i.swatch", { style: { background: colour } });
}

/** @param {{share: number, colour: string, title?: string}[]} parts */
export function bar(parts) {
  const shown = parts.filter((part) => part.share > 0);
  return tag(
    "span.bar",
    ...shown.map(({ share, colour, title }) =>
      element("i", { title, style: { width: cssShare(share), background: colour } }),
    ),
  );
}

/** @param {string} text */
export function notice(text) {
  return tag("p.notice", text);
}

/** @param {PointerEvent} event @param {Child[]} children */
export function showTooltip(event, ...children) {
  const tooltip = byId("tooltip");
  fill(tooltip, ...children);
  tooltip.hidden = false;
  const { clientX, clientY } = event;
  const below = clientY + tooltip.offsetHeight + 28 < innerHeight;
  const left = Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 24);
  const top = below ? clientY + 18 : clientY - tooltip.offsetHeight - 12;
  tooltip.style.translate = `${left}px ${top}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
