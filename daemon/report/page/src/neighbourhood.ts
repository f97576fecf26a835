// Picks the few nodes around one that are worth drawing.

import { nodeAt, type NodeId, report, totalUs } from "./data";

const mostPerSide = 8;

const users = report.nodes.map((): NodeId[] => []);
report.nodes.forEach(({ inputs }, id) => inputs.forEach((input) => users[input]?.push(id)));

function costliest(ids: NodeId[], count: number): NodeId[] {
  const distinct = [...new Set(ids)];
  return distinct.sort((a, b) => totalUs(nodeAt(b)) - totalUs(nodeAt(a))).slice(0, count);
}

/** Two steps in one direction, but never on from a tuple, which joins unrelated values. */
function walk(centre: NodeId, next: (id: NodeId) => NodeId[]): NodeId[] {
  const near = costliest(next(centre), mostPerSide);
  const far = near.filter((id) => nodeAt(id).kind !== "tuple").flatMap(next);
  return [...near, ...costliest(far, mostPerSide - near.length)];
}

export interface Neighbourhood {
  nodes: Set<NodeId>;
  /** The centre's own operands and users that found no room. */
  omitted: number;
}

export function neighbourhoodOf(centre: NodeId): Neighbourhood {
  const inputsOf = (id: NodeId): NodeId[] => nodeAt(id).inputs;
  const usersOf = (id: NodeId): NodeId[] => users[id] ?? [];
  const nodes = new Set([centre, ...walk(centre, inputsOf), ...walk(centre, usersOf)]);
  const omitted = [...inputsOf(centre), ...usersOf(centre)].filter((id) => !nodes.has(id)).length;
  return { nodes, omitted };
}
