// Commands on the instruction under the cursor: highlight its kernel, or extract it.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { command, hloEditor, placeOf, toRange } from "./ui";

export function kernelCommands(server: Server): vscode.Disposable[] {
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  let highlighted: { editor: vscode.TextEditor; lines: Set<number> } | undefined;

  function clear(): void {
    highlighted?.editor.setDecorations(highlight, []);
    highlighted = undefined;
  }

  async function highlightKernel(argument?: protocol.At): Promise<void> {
    const editor = hloEditor();
    const place = placeOf(argument);
    const members = await (await server.client()).sendRequest(protocol.kernelMembers, place);
    clear();
    if (members.length === 0) throw new Error("this is not part of any kernel.");
    editor.setDecorations(highlight, members.map(toRange));
    const lines = new Set([place.position.line, ...members.map(({ start }) => start.line)]);
    highlighted = { editor, lines };
  }

  async function extractReproducer(argument?: protocol.At): Promise<void> {
    const place = placeOf(argument);
    const { text } = await (await server.client()).sendRequest(protocol.extract, place);
    const document = await vscode.workspace.openTextDocument({ language: "hlo", content: text });
    await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
  }

  return [
    highlight,
    command("hlod.highlightKernel", highlightKernel),
    command("hlod.extractReproducer", extractReproducer),
    // The highlight lasts while the cursor stays in the kernel.
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor !== highlighted?.editor) return;
      if (!highlighted.lines.has(textEditor.selection.active.line)) clear();
    }),
  ];
}
