// Time by kernel and by Python line.

import { type Group, nodeAt, type Times } from "./data";
import { type Column, type Content, element, section, shareBar, table } from "./dom";
import { formatCount, formatEstimate, formatTime, shareOfTime } from "./format";
import { nodeLink } from "./navigation";

/** A lower bound when some of the group's kernels were not measured. */
function measuredTime({ kernels }: Group): Content {
  const costs = kernels.map((id) => nodeAt(id).cost);
  const us = costs.reduce((sum, cost) => sum + (cost?.measuredUs ?? 0) * (cost?.runs ?? 0), 0);
  if (us === 0) return "";
  const partial = costs.some((cost) => cost?.measuredUs === undefined);
  const time = (partial ? "≥ " : "") + formatTime(us);
  return costs.some((cost) => cost?.farSlower) ? element("span.slow", `${time} slow`) : time;
}

function timeColumns(times: Times): Column<Group>[] {
  const columns: Column<Group>[] = [
    { title: "Share", cell: ({ us }) => shareBar(shareOfTime(us)) },
    { title: "Time", numeric: true, cell: ({ us }) => formatEstimate(us) },
  ];
  if (times.repeats.some(({ kernels }) => nodeAt(kernels[0]).cost?.measuredUs !== undefined)) {
    columns.push({ title: "Measured", numeric: true, cell: measuredTime });
  }
  return columns;
}

function firstKernel({ kernels }: Group): Content {
  const others = kernels.length > 1 ? ` and ${formatCount(kernels.length - 1)} more` : "";
  return element("span", nodeLink(kernels[0]), element("span.note", others));
}

function countRuns({ kernels }: Group): string {
  return formatCount(kernels.reduce((sum, id) => sum + (nodeAt(id).cost?.runs ?? 0), 0));
}

export function kernelsSection(times: Times): HTMLElement {
  const kernels = table(times.repeats, [
    ...timeColumns(times),
    { title: "Runs", numeric: true, cell: countRuns },
    { title: "Kernel", cell: firstKernel },
    { title: "Kind", cell: ({ kernels }) => nodeAt(kernels[0]).kind },
    { title: "Bound", cell: ({ kernels }) => nodeAt(kernels[0]).cost?.bound ?? "" },
    { title: "Source", cell: ({ kernels }) => nodeAt(kernels[0]).source ?? "" },
  ]);
  const note = "In one run of the module. Identical kernels of one Python line count together.";
  return section("kernels", "Kernels", note, kernels);
}

export function linesSection(times: Times): HTMLElement {
  const lines = table(times.lines, [
    ...timeColumns(times),
    { title: "Line", cell: ({ source }) => source },
    { title: "Kernels", cell: firstKernel },
  ]);
  const note = "Each kernel counts for its innermost line outside installed packages.";
  return section("python", "Python lines", note, lines);
}
