// hlod's VS Code client. It shows what the server finds, and analyses nothing itself.

import * as vscode from "vscode";

import { compareCommand } from "./compare";
import { detectDumps } from "./detection";
import { showDevice } from "./device";
import { goToPythonCommand } from "./goToPython";
import { kernelCommands } from "./kernels";
import { profileCommand } from "./profile";
import { showPythonCosts } from "./pythonCosts";
import { reportCommand } from "./report";
import { Server } from "./server";
import { command, isHlo } from "./ui";

let activeServer: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  activeServer = server;

  // Any plain text file activates the extension, but only HLO starts the server.
  function startFor(document: vscode.TextDocument): void {
    if (isHlo(document)) void server.start();
  }
  vscode.workspace.textDocuments.forEach(startFor);

  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(startFor),
    command("hlod.restartServer", () => server.restart()),
    ...detectDumps(),
    ...showDevice(server),
    ...showPythonCosts(server),
    ...goToPythonCommand(server),
    ...kernelCommands(server),
    ...compareCommand(server),
    ...profileCommand(server),
    ...reportCommand(server),
  );
}

export async function deactivate(): Promise<void> {
  await activeServer?.stop();
}
