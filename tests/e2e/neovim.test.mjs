// editors/neovim in headless Neovim. The checks themselves are in neovim.lua.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { it } from "node:test";

import { freshEnvironment, makeWorkspace, need, patience, root } from "./support/setup.mjs";

const nvim = process.env.NVIM_PROGRAM;
const recentEnough = ["--clean", "--headless", "+if !has('nvim-0.11') | cquit | endif", "+quit"];
need(nvim && spawnSync(nvim, recentEnough).status === 0, "Neovim 0.11, on PATH or in NVIM_PROGRAM");

it("detects, colours, diagnoses and hints, and changes the device", () => {
  const plugin = `set runtimepath^=${join(root, "editors/neovim")}`;
  const script = join(root, "tests/e2e/neovim.lua");
  const { status, stderr } = spawnSync(nvim, ["--clean", "-n", "--cmd", plugin, "-l", script], {
    cwd: makeWorkspace(),
    env: freshEnvironment(),
    encoding: "utf8",
    timeout: 2 * patience,
  });
  assert.equal(status, 0, stderr);
});
