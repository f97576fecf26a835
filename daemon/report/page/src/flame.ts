// Time by `op_name` scope, as a flame graph that hangs from its root.

import { hierarchy, type HierarchyRectangularNode, partition } from "d3-hierarchy";

import { nodeAt, type NodeId, type Times, totalUs } from "./data";
import { button, element, responsive, section } from "./dom";
import { formatEstimate, formatShare, shareOfTime } from "./format";
import { colorOf, describe, legend } from "./kernel";
import { choose } from "./navigation";

type Item = { scope: number } | { kernel: NodeId };
type Cell = HierarchyRectangularNode<Item>;

const rowHeight = 22;
const narrowestCell = 1.5;

function layOut({ scopes }: Times): Cell {
  const tree = hierarchy<Item>({ scope: 0 }, (item) => {
    const scope = "scope" in item ? scopes[item.scope] : undefined;
    if (!scope) return undefined;
    return [
      ...scope.children.map((child) => ({ scope: child })),
      ...scope.kernels.map((kernel) => ({ kernel })),
    ];
  });
  tree.sum((item) => ("kernel" in item ? totalUs(nodeAt(item.kernel)) : 0));
  return partition<Item>()(tree);
}

function cellButton(cell: Cell, times: Times, zoom: () => void): HTMLElement {
  const item = cell.data;
  if ("kernel" in item) {
    const node = nodeAt(item.kernel);
    const made = button(".cell.kernel", `%${node.name}`, () => choose(item.kernel));
    made.style.background = colorOf(node);
    made.title = describe(node);
    return made;
  }
  const us = cell.value ?? 0;
  const name = cell.parent ? times.scopes[item.scope]?.name : "all";
  const made = button(".cell.scope", `${name} ${formatShare(shareOfTime(us))}`, zoom);
  made.title = `${made.textContent} · ${formatEstimate(us)}`;
  return made;
}

export function flameSection(times: Times): HTMLElement {
  const root = layOut(times);
  const graph = element("div.flame");
  let focus = root;

  function draw(width: number): HTMLElement {
    const scale = width / (focus.x1 - focus.x0);
    const wide = focus.descendants().filter(({ x0, x1 }) => (x1 - x0) * scale >= narrowestCell);
    const cells = [...focus.ancestors().slice(1), ...wide];
    graph.replaceChildren();
    for (const cell of cells) {
      const made = cellButton(cell, times, () => {
        focus = cell;
        draw(width);
      });
      const cellWidth = Math.min(width, (cell.x1 - cell.x0) * scale);
      made.style.left = `${Math.max(0, (cell.x0 - focus.x0) * scale)}px`;
      made.style.top = `${cell.depth * rowHeight}px`;
      made.style.width = `${cellWidth}px`;
      made.classList.toggle("narrow", cellWidth < 28);
      graph.append(made);
    }
    const rows = cells.reduce((most, { depth }) => Math.max(most, depth + 1), 0);
    graph.style.height = `${rows * rowHeight}px`;
    return graph;
  }

  const note =
    "Width is time; gaps are kernels too small to draw. " +
    "Click a scope to zoom, or a kernel to go to its line.";
  const kernels = times.repeats.map((group) => nodeAt(group.kernels[0]));
  return section("flame", "Time by scope", note, legend(kernels), responsive(draw));
}
