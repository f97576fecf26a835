// The page of `hlod report`, in a panel beside its dump.

import { posix } from "node:path";

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { command, docOf, hloEditor, reveal } from "./ui";

/** What the page posts when a kernel, a buffer or a finding is clicked. Lines count from 1. */
interface PageMessage {
  line: number;
}

export function reportCommand(server: Server): vscode.Disposable[] {
  const panels = new Map<string, { panel: vscode.WebviewPanel; dump: vscode.TextDocument }>();

  async function fetchPage(dump: vscode.TextDocument): Promise<string> {
    return (await (await server.client()).sendRequest(protocol.report, docOf(dump.uri))).html;
  }

  function createPanel(dump: vscode.TextDocument): vscode.WebviewPanel {
    const uri = dump.uri.toString();
    const panel = vscode.window.createWebviewPanel(
      "hlod.report",
      `Report: ${posix.basename(dump.uri.path)}`,
      vscode.ViewColumn.Beside,
      { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
    );
    panel.webview.onDidReceiveMessage(({ line }: PageMessage) => {
      const position = { line: line - 1, character: 0 };
      return reveal({ uri, range: { start: position, end: position } });
    });
    panel.onDidDispose(() => panels.delete(uri));
    return panel;
  }

  async function showReport(): Promise<void> {
    const dump = hloEditor().document;
    const html = await fetchPage(dump);
    const panel = panels.get(dump.uri.toString())?.panel ?? createPanel(dump);
    panels.set(dump.uri.toString(), { panel, dump });
    panel.webview.html = html;
    panel.reveal();
  }

  /** Follows saves and changes of device or profile, but not each keystroke. */
  async function refresh(uri: string): Promise<void> {
    const open = panels.get(uri);
    if (!open || open.dump.isDirty) return;
    const html = await fetchPage(open.dump).catch(() => undefined);
    if (html && panels.has(uri)) open.panel.webview.html = html;
  }

  return [
    command("hlod.showReport", showReport),
    server.onStatus(({ uri }) => refresh(uri)),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => refresh(uri.toString())),
  ];
}
