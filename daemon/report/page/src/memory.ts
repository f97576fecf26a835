// Memory over the schedule, and what is live at its peak.

import * as Plot from "@observablehq/plot";

import { type Memory, nodeAt, type NodeId } from "./data";
import { element, responsive, section, shareBar, table } from "./dom";
import { formatBytes, formatCount } from "./format";
import { chooseOnClick, nodeLink } from "./navigation";

interface Step {
  step: number;
  node: NodeId;
  bytes: number;
}

/** The highest step of each run of steps, so that thinning never loses a peak. */
function thin(steps: Step[], count: number): Step[] {
  const run = Math.ceil(steps.length / count);
  const kept: Step[] = [];
  for (let start = 0; start < steps.length; start += run) {
    kept.push(steps.slice(start, start + run).reduce((a, b) => (b.bytes > a.bytes ? b : a)));
  }
  return kept;
}

function draw(all: Step[], peak: Step, width: number): Element {
  const steps = thin(all, width);
  const unit = 1024 ** Math.floor(Math.log2(Math.max(peak.bytes, 1)) / 10);
  const unitName = formatBytes(unit).slice("1 ".length);
  const position = { x: "step", y: ({ bytes }: Step) => bytes / unit };
  const title = ({ node, bytes }: Step): string => `${formatBytes(bytes)} at %${nodeAt(node).name}`;
  const plot = Plot.plot({
    width,
    height: 240,
    marginLeft: 64,
    marginTop: 26,
    marginBottom: 38,
    x: { label: "Step of the schedule" },
    y: {
      label: null,
      grid: true,
      ticks: 5,
      tickFormat: (tick: number) => `${formatCount(tick)} ${unitName}`,
    },
    marks: [
      Plot.areaY(steps, { ...position, curve: "step", fill: "var(--memory)", fillOpacity: 0.25 }),
      Plot.lineY(steps, { ...position, curve: "step", stroke: "var(--memory)" }),
      Plot.dot([peak], { ...position, fill: "currentColor" }),
      Plot.text([peak], {
        ...position,
        text: title,
        dy: -12,
        textAnchor: peak.step < all.length / 2 ? "start" : "end",
      }),
      Plot.tip(steps, Plot.pointerX({ ...position, title })),
    ],
  });
  return chooseOnClick(plot);
}

export function memorySection(memory: Memory): HTMLElement {
  const steps = memory.steps.map((each, step) => ({ ...each, step }));
  const peak = steps[memory.peakStep];
  if (!peak) return section("memory", "Memory", "The module executes nothing.");
  const buffers = table(memory.atPeak, [
    { title: "Share", cell: ({ bytes }) => shareBar(bytes / peak.bytes) },
    { title: "Size", numeric: true, cell: ({ bytes }) => formatBytes(bytes) },
    { title: "Buffer", cell: ({ name }) => name },
    { title: "Shape", cell: ({ shape }) => element("code", shape) },
    { title: "Kind", cell: ({ kind }) => kind },
    { title: "Source", cell: ({ source }) => source ?? "" },
    { title: "Written by", cell: ({ writer }) => nodeLink(writer) },
    { title: "Last use", cell: ({ lastUse }) => nodeLink(lastUse) },
  ]);
  const note = "Live bytes on one device, with a loop's body once.";
  const chart = responsive((width) => draw(steps, peak, width));
  return section("memory", "Memory", note, chart, element("h3", "Live at the peak"), buffers);
}
