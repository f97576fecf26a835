// "Load Profile...": lays a JAX profiler trace over the dump.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { command, docOf, hloEditor, pickFile, withoutLinks } from "./ui";

export function profileCommand(server: Server): vscode.Disposable[] {
  async function loadProfile(): Promise<void> {
    const doc = docOf(hloEditor().document.uri);
    const trace = await pickFile("Load which profile?", "**/*.trace.json{,.gz}");
    if (!trace) return;
    const client = await server.client();
    const loaded = await client.sendRequest(protocol.loadProfile, {
      ...doc,
      profile: trace.toString(),
    });
    if (loaded) void vscode.window.showInformationMessage(withoutLinks(loaded.summary));
  }

  async function unloadProfile(): Promise<void> {
    const doc = docOf(hloEditor().document.uri);
    await (await server.client()).sendRequest(protocol.loadProfile, { ...doc, profile: null });
  }

  return [command("hlod.loadProfile", loadProfile), command("hlod.unloadProfile", unloadProfile)];
}
