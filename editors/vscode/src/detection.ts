// Recognises dumps by their first line. XLA names its reports `module_*.txt` too, so the name alone
// cannot tell.

import * as vscode from "vscode";

const moduleHeader = /^\s*HloModule\s/;

export function detectDumps(): vscode.Disposable[] {
  // A change of language opens the document again, and a user's choice of plain text must stand.
  const examined = new WeakSet<vscode.TextDocument>();

  function examine(document: vscode.TextDocument): void {
    if (examined.has(document)) return;
    examined.add(document);
    const start = document.getText(new vscode.Range(0, 0, 3, 0));
    if (document.languageId === "plaintext" && moduleHeader.test(start)) {
      void vscode.languages.setTextDocumentLanguage(document, "hlo");
    }
  }

  vscode.workspace.textDocuments.forEach(examine);
  return [vscode.workspace.onDidOpenTextDocument(examine)];
}
