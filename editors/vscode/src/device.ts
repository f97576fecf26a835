// The device in the status bar, and the list that changes it.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { storeSetting } from "./settings";
import { command, isHlo } from "./ui";

async function selectTarget(server: Server): Promise<void> {
  const devices = await (await server.client()).sendRequest(protocol.targets);
  const items: (vscode.QuickPickItem & { target?: string })[] = [
    { label: "Automatic", description: "from .hlod.toml or the dump", target: "" },
    ...devices.map(({ id, name }) => ({ label: name, description: id, target: id })),
    { label: "From a file...", description: "an XLA target config or a calibration file" },
  ];
  const choice = await vscode.window.showQuickPick(items, {
    title: "Estimate for which device?",
    matchOnDescription: true,
  });
  if (!choice) return;
  const target = choice.target ?? (await vscode.window.showOpenDialog())?.[0]?.fsPath;
  if (target !== undefined) await storeSetting("target", target);
}

export function showDevice(server: Server): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("device", vscode.StatusBarAlignment.Right, 100);
  item.name = "hlod Device";
  const statuses = new Map<string, protocol.Status>();

  function update(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !isHlo(document)) return item.hide();
    const status = statuses.get(document.uri.toString());
    if (server.failure) {
      item.text = "$(error) hlod stopped";
      item.tooltip = `Click to restart: ${server.failure}`;
      item.command = "hlod.restartServer";
    } else {
      const device = status ? status.targetName + (status.assumed ? " (assumed)" : "") : "hlod";
      item.text = `$(chip) ${device}`;
      item.tooltip = `${status?.summary ?? "No analysis yet."}\nClick to change the device.`;
      item.command = "hlod.selectTarget";
    }
    item.show();
  }

  update();
  return [
    item,
    command("hlod.selectTarget", () => selectTarget(server)),
    server.onStatus((status) => {
      statuses.set(status.uri, status);
      update();
    }),
    server.onFailureChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidOpenTextDocument(update),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => statuses.delete(uri.toString())),
  ];
}
