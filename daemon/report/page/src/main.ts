// The report page. Each section is drawn from `report`, and left out when its data is absent.

import { report } from "./data";
import { element } from "./dom";
import { flameSection } from "./flame";
import { graphSection } from "./graph";
import { memorySection } from "./memory";
import { drawer } from "./navigation";
import { findingsSection, header } from "./overview";
import { rooflineSection } from "./roofline";
import { kernelsSection, linesSection } from "./tables";
import { timelineSection } from "./timeline";

const { times, memory, timeline, nodes } = report;
const costliest = times?.repeats[0]?.kernels[0];

const sections: HTMLElement[] = [];
if (times) sections.push(flameSection(times), kernelsSection(times));
if (times?.lines.length) sections.push(linesSection(times));
sections.push(findingsSection());
if (times) sections.push(rooflineSection(times));
if (memory) sections.push(memorySection(memory));
if (timeline?.length) sections.push(timelineSection(timeline));
if (nodes.length > 0) sections.push(graphSection(costliest ?? nodes.length - 1));

document.title = `${report.module || report.title} · hlod`;
document.body.append(element("main", header(sections), ...sections), drawer);
