// "Compare Cost with...": what `hlod diff` prints, in a read-only tab.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { command, docOf, hloEditor, pickFile } from "./ui";

const comparisonUri = vscode.Uri.from({ scheme: "hlod-comparison", path: "Cost comparison" });

export function compareCommand(server: Server): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let comparison = "";

  async function compare(): Promise<void> {
    const { uri } = hloEditor().document;
    const old = await pickFile(
      "Compare cost with which older module?",
      "**/{*.hlo,module_*_optimizations.txt}",
      (candidate) => candidate.toString() !== uri.toString(),
    );
    if (!old) return;
    const client = await server.client();
    const result = await client.sendRequest(protocol.compare, {
      ...docOf(uri),
      old: old.toString(),
    });
    // Restricted Mode draws a warning box around every character that is not ASCII.
    comparison = result.text.replaceAll(" · ", ", ");
    changed.fire(comparisonUri);
    await vscode.window.showTextDocument(comparisonUri, { viewColumn: vscode.ViewColumn.Beside });
  }

  return [
    command("hlod.compare", compare),
    vscode.workspace.registerTextDocumentContentProvider(comparisonUri.scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: () => comparison,
    }),
  ];
}
