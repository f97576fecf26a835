// Shows each Python line's share of the time of the dump that was last looked at, as a code lens
// that leads to the line's kernels.

import * as vscode from "vscode";

import * as protocol from "./protocol";
import type { Server } from "./server";
import { command, docOf, isHlo, reveal, toRange } from "./ui";

const twoDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

function formatTime(microseconds: number): string {
  return microseconds < 995
    ? `~${twoDigits.format(microseconds)} us`
    : `~${twoDigits.format(microseconds / 1000)} ms`;
}

async function goToKernels(kernels: protocol.KernelCost[]): Promise<void> {
  const items = kernels.map(({ name, timeUs, location }) => ({
    label: `%${name}`,
    description: formatTime(timeUs),
    location,
  }));
  const choice =
    items.length === 1
      ? items[0]
      : await vscode.window.showQuickPick(items, { title: "Kernels of this line" });
  if (choice) await reveal(choice.location);
}

class CostLenses implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;
  /** The open dumps, the last looked at first. */
  private dumps: vscode.TextDocument[] = [];

  constructor(private readonly server: Server) {}

  refresh(): void {
    const active = vscode.window.activeTextEditor?.document;
    const candidates = new Set([active, ...this.dumps, ...vscode.workspace.textDocuments]);
    this.dumps = [...candidates]
      .filter((document) => document !== undefined)
      .filter((document) => isHlo(document) && !document.isClosed);
    this.changed.fire();
  }

  async provideCodeLenses(python: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const wanted = vscode.workspace.getConfiguration("hlod").get("python.showCosts", true);
    if (!wanted || this.server.failure) return [];
    for (const dump of this.dumps) {
      const client = await this.server.client();
      const costs = await client.sendRequest(protocol.sourceCosts, docOf(dump.uri)).catch(() => []);
      const lenses = costs
        .filter(({ location }) => vscode.Uri.parse(location.uri).fsPath === python.uri.fsPath)
        .map(
          ({ location, label, kernels }) =>
            new vscode.CodeLens(toRange(location.range), {
              title: label,
              tooltip: `In ${vscode.workspace.asRelativePath(dump.uri)}`,
              command: "hlod.goToKernels",
              arguments: [kernels],
            }),
        );
      if (lenses.length > 0) return lenses;
    }
    return [];
  }
}

export function showPythonCosts(server: Server): vscode.Disposable[] {
  const lenses = new CostLenses(server);
  const refresh = (): void => lenses.refresh();
  return [
    vscode.languages.registerCodeLensProvider({ scheme: "file", language: "python" }, lenses),
    command("hlod.goToKernels", goToKernels),
    server.onStatus(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    vscode.workspace.onDidCloseTextDocument(refresh),
    vscode.workspace.onDidChangeConfiguration(refresh),
  ];
}
