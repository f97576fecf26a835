// Each kernel's arithmetic intensity and rate, under the device's limits.

import * as Plot from "@observablehq/plot";

import { nodeAt, type NodeId, type Times } from "./data";
import { responsive, section } from "./dom";
import { formatCount, formatFlops } from "./format";
import { colorOf, describe, legend } from "./kernel";
import { chooseOnClick } from "./navigation";

interface Point {
  node: NodeId;
  intensity: number;
  rate: number;
  us: number;
}

const mostPoints = 500;
// Kernels below these would only stretch the axes: a copy does a little arithmetic on its indices.
const leastIntensity = 0.01;
const leastFlops = 10_000;

function pointsOf({ repeats }: Times): Point[] {
  return repeats.flatMap(({ kernels: [node = 0], us }) => {
    const cost = nodeAt(node).cost;
    if (!cost?.flops || !cost.bytes || !cost.us) return [];
    if (cost.flops < leastIntensity * cost.bytes || cost.flops < leastFlops) return [];
    const seconds = (cost.measuredUs ?? cost.us) * 1e-6;
    return [{ node, us, intensity: cost.flops / cost.bytes, rate: cost.flops / seconds }];
  });
}

function roofMarks({ ceilings, bytesPerSecond }: Times, left: number, right: number): Plot.Markish {
  return ceilings.map(({ name, flopsPerSecond }) => {
    const corners = [
      [left, left * bytesPerSecond],
      [flopsPerSecond / bytesPerSecond, flopsPerSecond],
      [right, flopsPerSecond],
    ];
    return [
      Plot.line(corners, { stroke: "var(--muted)" }),
      Plot.text(corners.slice(-1), {
        text: () => `${name}\n${formatFlops(flopsPerSecond)}/s`,
        textAnchor: "start",
        dx: 6,
      }),
    ];
  });
}

function draw(times: Times, points: Point[], width: number): Element {
  const ridges = times.ceilings.map(({ flopsPerSecond }) => flopsPerSecond / times.bytesPerSecond);
  const intensities = [...ridges, ...points.map(({ intensity }) => intensity)];
  const [left, right] = [Math.min(...intensities) / 2, Math.max(...intensities) * 2];
  const position = { x: "intensity", y: "rate" };
  const plot = Plot.plot({
    width,
    height: 380,
    marginTop: 36,
    marginLeft: 56,
    marginRight: 96,
    marginBottom: 38,
    grid: true,
    x: { type: "log", label: "FLOP per byte", ticks: 6, tickFormat: "~g" },
    y: { type: "log", label: "FLOP/s", ticks: 6, insetTop: 10, insetBottom: 10 },
    r: { range: [2.5, 16] },
    color: { type: "identity" },
    marks: [
      roofMarks(times, left, right),
      Plot.dot(points, {
        ...position,
        r: "us",
        fill: ({ node }: Point) => colorOf(nodeAt(node)),
        fillOpacity: 0.8,
        stroke: "var(--background)",
      }),
      Plot.tip(
        points,
        Plot.pointer({ ...position, title: ({ node }: Point) => describe(nodeAt(node)) }),
      ),
    ],
  });
  return chooseOnClick(plot);
}

export function rooflineSection(times: Times): HTMLElement {
  const all = pointsOf(times);
  const points = all.slice(0, mostPoints);
  if (points.length === 0)
    return section("roofline", "Roofline", "No kernel does enough arithmetic to show.");
  const measured = points.some(({ node }) => nodeAt(node).cost?.measuredUs !== undefined);
  const note = [
    "Area is time. The slope is memory bandwidth; data in cache can put a kernel above it.",
    measured ? "Rates are measured where the profile has them." : "Rates are estimates.",
    "Tiny kernels, and those that only move data, are left out.",
    all.length > mostPoints ? `These are the ${formatCount(mostPoints)} costliest.` : "",
  ].join(" ");
  const chart = responsive((width) => draw(times, points, width));
  return section(
    "roofline",
    "Roofline",
    note,
    legend(points.map(({ node }) => nodeAt(node))),
    chart,
  );
}
