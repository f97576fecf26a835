// Reads and writes the settings of the section `hlod`.

import * as vscode from "vscode";

interface Tree {
  [key: string]: unknown;
}

interface Manifest {
  contributes: { configuration: { properties: Tree } };
}

const editorOnlyGroups = ["server", "trace", "python"];

/**
 * The settings that the user has set, nested as the server takes them. Defaults are left out,
 * because an editor's value wins over that of `.hlod.toml`.
 */
export function serverSettings(extension: vscode.Extension<unknown>): Tree {
  const configuration = vscode.workspace.getConfiguration();
  const declared = (extension.packageJSON as Manifest).contributes.configuration.properties;
  const settings: Tree = {};
  for (const id of Object.keys(declared)) {
    const [, group = "", key] = id.split(".");
    const values = configuration.inspect(id);
    const isSet = values?.workspaceValue !== undefined || values?.globalValue !== undefined;
    if (!isSet || editorOnlyGroups.includes(group)) continue;
    const value = configuration.get(id);
    settings[group] = key ? { ...(settings[group] as Tree | undefined), [key]: value } : value;
  }
  return settings;
}

/** Stores a setting with the workspace, or with the user when no folder is open. */
export async function storeSetting(key: string, value: unknown): Promise<void> {
  const scope = vscode.workspace.workspaceFolders
    ? vscode.ConfigurationTarget.Workspace
    : vscode.ConfigurationTarget.Global;
  await vscode.workspace.getConfiguration("hlod").update(key, value, scope);
}
