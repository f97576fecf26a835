// What all end-to-end tests need: the executable, scratch folders, and a way to be skipped.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../../..");
export const hlod = process.env.HLOD ?? join(root, "build/hlod");
export const finalModule = "module_9952.jit_train_step.sm_9.0a_gpu_after_optimizations.txt";

/** An editor can take this long to do anything on a busy machine. */
export const patience = Number(process.env.HLOD_PATIENCE_MS ?? 120_000);

export function runHlod(...args) {
  return execFileSync(hlod, args, { cwd: root, encoding: "utf8", maxBuffer: Infinity });
}

/** The path of a program on PATH, or an empty string. */
export function findProgram(name) {
  return spawnSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).stdout.trim();
}

/** Ends the process, saying why, unless what the test needs is present. */
export function need(present, what) {
  if (present) return;
  const required = Boolean(process.env.HLOD_NO_SKIP);
  console.error(`${required ? "failed" : "skipped"}: this test needs ${what}`);
  process.exit(required ? 1 : 0);
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hlod-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A copy of the example and of the editors' small modules, that a test may change. */
export function makeWorkspace() {
  const workspace = join(scratchFolder(), "train");
  cpSync(join(root, "examples/train"), workspace, { recursive: true });
  cpSync(join(root, "tests/data/editors"), workspace, { recursive: true });
  return workspace;
}

/** The environment of a user who has hlod on PATH, and no configuration. */
export function freshEnvironment() {
  const home = scratchFolder();
  const folders = ["CONFIG", "DATA", "STATE", "CACHE"].map((kind) => [`XDG_${kind}_HOME`, home]);
  const path = `${dirname(hlod)}:${process.env.PATH}`;
  return { ...process.env, ...Object.fromEntries(folders), PATH: path };
}

/** Repeats `check` until it no longer throws. */
export async function eventually(check) {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(250);
    }
  }
}
