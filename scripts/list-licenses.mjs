// Usage: node list-licenses.mjs METAFILE OUTPUT
// Writes the licence of each npm package that esbuild put into a bundle.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [metafile, output] = process.argv.slice(2);
const { outputs } = JSON.parse(readFileSync(metafile, "utf8"));

const folders = new Map();
for (const input of Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs))) {
  const [folder, name] = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input) ?? [];
  if (folder) folders.set(name, folder);
}

const sections = [...folders.keys()].sort().map((name) => {
  const file = readdirSync(folders.get(name)).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file`);
  const text = readFileSync(join(folders.get(name), file), "utf8").replaceAll("\r", "");
  return `== ${name}\n\n${text.trim()}\n\n`;
});
writeFileSync(output, sections.join(""));
