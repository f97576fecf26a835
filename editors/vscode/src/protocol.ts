// hlod's own LSP methods, as docs/protocol.md defines them.

import {
  Location,
  NotificationType,
  Range,
  RequestType,
  RequestType0,
  TextDocumentIdentifier,
  TextDocumentPositionParams,
} from "vscode-languageclient";

export interface Doc {
  textDocument: TextDocumentIdentifier;
}
export type At = TextDocumentPositionParams;

export interface Status {
  uri: string;
  targetName: string;
  assumed: boolean;
  timeUs: number | null;
  summary: string;
}

export interface SourceLocation {
  path: string;
  line: number;
  function: string;
  location?: Location;
}

export interface KernelCost {
  name: string;
  location: Location;
  timeUs: number;
}

export interface SourceCost {
  location: Location;
  label: string;
  kernels: KernelCost[];
}

function request<Params, Result>(name: string): RequestType<Params, Result, void> {
  return new RequestType(`hlod/${name}`);
}

export const status = new NotificationType<Status>("hlod/status");
export const targets = new RequestType0<{ id: string; name: string }[], void>("hlod/targets");
export const extract = request<At, { name: string; text: string }>("extract");
export const sourceLocations = request<At, SourceLocation[]>("sourceLocations");
export const kernelMembers = request<At, Range[]>("kernelMembers");
export const sourceCosts = request<Doc, SourceCost[]>("sourceCosts");
export const compare = request<Doc & { old: string }, { text: string }>("compare");
export const loadProfile = request<Doc & { profile: string | null }, { summary: string } | null>(
  "loadProfile",
);
export const report = request<Doc, { html: string }>("report");
