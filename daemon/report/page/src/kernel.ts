// How every view describes and colours a kernel.

import { type Bound, type Node, totalUs } from "./data";
import { element } from "./dom";
import { formatCount, formatEstimate, formatShare, formatTime, shareOfTime } from "./format";

const bounds: Bound[] = ["memory", "compute", "launch", "latency", "communication"];

export function colorOf({ cost }: Node): string {
  return `var(--${cost?.bound ?? "neutral"})`;
}

/** Explains those colours that the nodes use. */
export function legend(nodes: Node[]): HTMLElement {
  const used = new Set(nodes.map(({ cost }) => cost?.bound));
  const entries = bounds
    .filter((bound) => used.has(bound))
    .map((bound) => {
      const swatch = element("span.swatch");
      swatch.style.background = `var(--${bound})`;
      return element("span", swatch, `${bound}-bound`);
    });
  return element("div.legend", ...entries);
}

export function describeCost(node: Node): string {
  if (!node.cost) return node.costUnknown ? "cost unknown" : "";
  const { us, runs, measuredUs } = node.cost;
  const repeats = runs === 1 ? "" : `${formatCount(runs)} × `;
  const measured = measuredUs === undefined ? "" : ` (measured ${formatTime(measuredUs)})`;
  return `${repeats}${formatEstimate(us)}${measured} · ${formatShare(shareOfTime(totalUs(node)))}`;
}

/** For a tooltip. */
export function describe(node: Node): string {
  const lines = [`%${node.name} · ${node.kind}`, node.shape, describeCost(node), node.source];
  return lines.filter(Boolean).join("\n");
}
