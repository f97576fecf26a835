// Builds elements. Strings become text nodes, and nothing in the page parses HTML.

import { formatCount, formatShare } from "./format";

export type Content = Element | string;

/** `element("p.note", "text")` is `<p class="note">text</p>`. */
export function element(selector: string, ...children: Content[]): HTMLElement {
  const [tag = "div", ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

export function svgElement(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: Content[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

export function button(selector: string, label: string, onClick: () => void): HTMLElement {
  const made = element(`button${selector}`, label);
  made.addEventListener("click", onClick);
  return made;
}

export function section(id: string, title: string, note: string, ...body: Content[]): HTMLElement {
  const made = element("section", element("h2", title), element("p.note", note), ...body);
  made.id = id;
  return made;
}

export function shareBar(share: number): HTMLElement {
  const bar = element("span.bar");
  bar.style.width = `${share * 100}%`;
  return element(
    "span.share",
    element("span.figure", formatShare(share)),
    element("span.track", bar),
  );
}

export interface Column<Row> {
  title: string;
  numeric?: boolean;
  cell: (row: Row) => Content;
}

/** Shows the first rows, and more on request: a module can have tens of thousands. */
export function table<Row>(rows: Row[], columns: Column<Row>[]): HTMLElement {
  const classOf = ({ numeric }: Column<Row>): string => (numeric ? ".numeric" : "");
  const head = element("tr", ...columns.map((each) => element(`th${classOf(each)}`, each.title)));
  const body = element("tbody");
  const more = button(".link.more", "", () => grow(100));

  function grow(count: number): void {
    for (const row of rows.slice(body.childElementCount, body.childElementCount + count)) {
      const cells = columns.map((each) => element(`td${classOf(each)}`, each.cell(row)));
      // A cell may be cut short.
      for (const cell of cells) cell.title = cell.textContent;
      body.append(element("tr", ...cells));
    }
    const left = rows.length - body.childElementCount;
    more.textContent = `${formatCount(left)} more`;
    more.hidden = left === 0;
  }

  grow(10);
  return element("div.scroll", element("table", element("thead", head), body), more);
}

/** Draws at the page's width, and again when that changes. */
export function responsive(draw: (width: number) => Element): HTMLElement {
  const holder = element("div.chart");
  let drawnWidth = 0;
  new ResizeObserver(() => {
    const width = holder.clientWidth;
    if (width === 0 || width === drawnWidth) return;
    drawnWidth = width;
    // Changing the holder's height while it is being observed is an error.
    setTimeout(() => holder.replaceChildren(draw(width)));
  }).observe(holder);
  return holder;
}
