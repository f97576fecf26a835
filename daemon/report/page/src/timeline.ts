// The simulated run: compute and communication against time.

import * as Plot from "@observablehq/plot";

import { nodeAt, type TimelineEvent } from "./data";
import { button, element, responsive, section } from "./dom";
import { formatEstimate, formatTime } from "./format";
import { colorOf, describe, legend } from "./kernel";
import { chooseOnClick } from "./navigation";

interface Bar extends TimelineEvent {
  endUs: number;
}

const allLanes: TimelineEvent["lane"][] = ["loops", "compute", "communication"];
const mostZoom = 32;

/** Joins neighbours that are too narrow to see. The longest of them stands for all. */
function barsOf(events: TimelineEvent[], usPerPixel: number): Bar[] {
  const bars: Bar[] = [];
  const lastOfLane = new Map<string, Bar>();
  for (const event of events) {
    const endUs = event.startUs + event.us;
    const last = lastOfLane.get(event.lane);
    if (last && endUs - last.startUs < 2 * usPerPixel) {
      last.endUs = Math.max(last.endUs, endUs);
      if (event.us > last.us) Object.assign(last, { node: event.node, us: event.us });
    } else {
      const bar = { ...event, endUs };
      bars.push(bar);
      lastOfLane.set(event.lane, bar);
    }
  }
  return bars;
}

function describeBar({ node, lane, us }: Bar): string {
  const loop = `%${nodeAt(node).name} · ${formatEstimate(us)} in all`;
  return lane === "loops" ? loop : describe(nodeAt(node));
}

function draw(events: TimelineEvent[], width: number): Element {
  const endUs = events.reduce((end, { startUs, us }) => Math.max(end, startUs + us), 0);
  const bars = barsOf(events, endUs / width);
  const lanes = allLanes.filter((lane) => events.some((event) => event.lane === lane));
  const position = { x1: "startUs", x2: "endUs", y: "lane" };
  const plot = Plot.plot({
    width,
    height: 90 + 36 * lanes.length,
    marginLeft: 96,
    marginRight: 24,
    marginBottom: 64,
    style: { maxWidth: "none" },
    x: {
      label: null,
      domain: [0, endUs],
      grid: true,
      tickFormat: (us: number) => formatTime(us, 5),
    },
    y: { label: null, domain: lanes, tickSize: 0 },
    color: { type: "identity" },
    marks: [
      // A loop's later iterations are not listed, and must not look like idle time.
      Plot.barX(
        bars.filter(({ lane }) => lane === "loops"),
        { ...position, y: () => "compute", fill: "var(--border)" },
      ),
      Plot.barX(bars, {
        ...position,
        fill: ({ node }: Bar) => colorOf(nodeAt(node)),
        insetRight: 0.3,
      }),
      Plot.tip(bars, Plot.pointer({ ...position, title: describeBar, maxRadius: width })),
    ],
  });
  return chooseOnClick(plot);
}

export function timelineSection(events: TimelineEvent[]): HTMLElement {
  const viewport = element("div.scroll");
  let zoom = 1;

  function redraw(width: number): HTMLElement {
    const middle = (viewport.scrollLeft + width / 2) / (viewport.scrollWidth || width);
    viewport.replaceChildren(draw(events, width * zoom));
    viewport.scrollLeft = middle * width * zoom - width / 2;
    return viewport;
  }

  function zoomBy(factor: number): void {
    zoom = Math.min(mostZoom, Math.max(1, zoom * factor));
    redraw(viewport.clientWidth);
  }

  const key = legend(events.map(({ node }) => nodeAt(node)));
  key.append(
    button(".link", "Zoom in", () => zoomBy(2)),
    button(".link", "Zoom out", () => zoomBy(0.5)),
  );
  const note = [
    "One simulated run.",
    events.some(({ lane }) => lane === "loops")
      ? "A loop shows its first iteration; the rest are grey."
      : "",
    events.some(({ lane }) => lane === "communication") ? "" : "The module does not communicate.",
  ].join(" ");
  return section("timeline", "Timeline", note, key, responsive(redraw));
}
