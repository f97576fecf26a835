// What a click does: it chooses a node and goes to its line. In VS Code that is the editor's line;
// in a browser it is in a drawer of the page.

import { nodeAt, type NodeId, report } from "./data";
import { button, element } from "./dom";

declare const acquireVsCodeApi:
  (() => { postMessage(message: { line: number }): void }) | undefined;

const editor = typeof acquireVsCodeApi === "undefined" ? undefined : acquireVsCodeApi();
const contextLines = 200;
const listeners: ((id: NodeId) => void)[] = [];

export const drawer = element("aside.drawer");
drawer.hidden = true;

function showInDrawer(line: number): void {
  const first = Math.max(1, line - contextLines);
  const rows = report.text.slice(first - 1, line + contextLines).map((text, index) => {
    const number = element("span.number", String(first + index));
    return element(first + index === line ? "div.current" : "div", number, text);
  });
  const lines = element("div.lines", ...rows);
  const title = element(
    "div.title",
    element("span", `${report.title}:${line}`),
    button(".link", "Show its graph", () => document.getElementById("graph")?.scrollIntoView()),
    button(".link", "Close", () => (drawer.hidden = true)),
  );
  drawer.replaceChildren(title, lines);
  drawer.hidden = false;
  lines.scrollTop = (rows[line - first]?.offsetTop ?? 0) - lines.clientHeight / 2;
}

export function goToLine(line: number): void {
  if (editor) editor.postMessage({ line });
  else showInDrawer(line);
}

export function onChoice(listener: (id: NodeId) => void): void {
  listeners.push(listener);
}

export function choose(id: NodeId, line = nodeAt(id).line): void {
  for (const listener of listeners) listener(id);
  goToLine(line);
}

export function nodeLink(id: NodeId | undefined): HTMLElement | string {
  return id === undefined ? "" : button(".link.code", `%${nodeAt(id).name}`, () => choose(id));
}

/** A plot's `value` is the datum under the pointer, when one of its marks follows the pointer. */
export function chooseOnClick<Plot extends Element & { value?: unknown }>(plot: Plot): Plot {
  plot.addEventListener("click", () => {
    const datum = plot.value as { node: NodeId } | null | undefined;
    if (datum) choose(datum.node);
  });
  // Plot would otherwise pin the tip on a click, and the next click would choose the same datum.
  plot.addEventListener("pointerdown", (event) => event.stopPropagation(), { capture: true });
  return plot;
}
