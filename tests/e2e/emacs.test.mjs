// editors/emacs in batch Emacs. The checks themselves are in emacs.el.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { it } from "node:test";

import { freshEnvironment, makeWorkspace, need, patience, root } from "./support/setup.mjs";

const batch = ["--batch", "--funcall", "package-initialize"];
need(spawnSync("emacs", [...batch, "--load", "eglot"]).status === 0, "Emacs with Eglot");

it("detects, colours and hovers, and changes the device", () => {
  const scripts = ["editors/emacs/hlo-mode.el", "tests/e2e/emacs.el"];
  const loads = scripts.flatMap((script) => ["--load", join(root, script)]);
  const { status, stderr } = spawnSync("emacs", [...batch, ...loads], {
    cwd: makeWorkspace(),
    env: freshEnvironment(),
    encoding: "utf8",
    timeout: 2 * patience,
  });
  assert.equal(status, 0, stderr);
});
