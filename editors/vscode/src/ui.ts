// Small pieces of user interface that several features share.

import * as vscode from "vscode";
import type { Location, Range } from "vscode-languageclient";

import type { At, Doc } from "./protocol";

/** A notification turns `[text](command:...)` into a link, and a dump must not be able to. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "] (");
}

export function messageOf(error: unknown): string {
  return withoutLinks(error instanceof Error ? error.message : String(error));
}

/** Registers a command that tells the user why, when it fails. */
export function command<Arguments extends unknown[]>(
  id: string,
  run: (...args: Arguments) => Promise<void>,
): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: Arguments) => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showWarningMessage(`hlod: ${messageOf(error)}`);
    }
  });
}

export function isHlo(document: vscode.TextDocument): boolean {
  return document.languageId === "hlo" && ["file", "untitled"].includes(document.uri.scheme);
}

/** The active editor if it shows HLO, or else any visible one that does. */
export function hloEditor(): vscode.TextEditor {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor = editors.find((candidate) => candidate && isHlo(candidate.document));
  if (!editor) throw new Error("open an HLO file first.");
  return editor;
}

export function docOf(uri: vscode.Uri): Doc {
  return { textDocument: { uri: uri.toString() } };
}

/** The place that a code action passed, or else the cursor. (A menu passes the file's URI.) */
export function placeOf(argument?: At | vscode.Uri): At {
  if (argument && "textDocument" in argument) return argument;
  const editor = hloEditor();
  const { line, character } = editor.selection.active;
  return { ...docOf(editor.document.uri), position: { line, character } };
}

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** Shows a location in the column that has its file, or else beside the active one. */
export async function reveal(location: Location): Promise<void> {
  const uri = vscode.Uri.parse(location.uri);
  const group = vscode.window.tabGroups.all.find(({ tabs }) =>
    tabs.some(
      ({ input }) =>
        input instanceof vscode.TabInputText && input.uri.toString() === uri.toString(),
    ),
  );
  await vscode.window.showTextDocument(uri, {
    viewColumn: group?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: toRange(location.range),
  });
}

/** Offers the workspace's files that match `glob` and pass `wanted`, and a file dialog. */
export async function pickFile(
  title: string,
  glob: string,
  wanted: (uri: vscode.Uri) => boolean = () => true,
): Promise<vscode.Uri | undefined> {
  const found = await vscode.workspace.findFiles(glob, undefined, 200);
  const items: (vscode.QuickPickItem & { uri?: vscode.Uri })[] = found
    .filter(wanted)
    .map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri }))
    .sort((a, b) => a.label.localeCompare(b.label));
  const browseFolders = { label: "$(folder) Another folder..." };
  items.push({ label: "$(file) Another file..." }, browseFolders);

  const choice = await vscode.window.showQuickPick(items, { title });
  if (!choice || choice.uri) return choice?.uri;
  const folder = choice === browseFolders;
  const chosen = await vscode.window.showOpenDialog({
    title,
    canSelectFiles: !folder,
    canSelectFolders: folder,
  });
  return chosen?.[0];
}
