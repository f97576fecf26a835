// What `cmake --install` leaves, and so what the tarball and the .deb hold.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "node:test";

import { hlod, scratchFolder } from "./support/setup.mjs";

const prefix = scratchFolder();
execFileSync("cmake", ["--install", dirname(hlod), "--prefix", prefix, "--component", "hlod"]);
const run = (program, ...args) => execFileSync(program, args, { cwd: prefix, encoding: "utf8" });

it("runs outside the checkout, on system libraries alone", () => {
  assert.match(run("bin/hlod", "cost", "share/hlod/examples/train/dump"), /train\.py:\d+/);
  assert.doesNotMatch(run("readelf", "--dynamic", "bin/hlod"), /LLVM|MLIR|absl|protobuf|libcu/);
});

it("has every command in the man page and in each completion", () => {
  const commands = run("bin/hlod", "--help").match(/(?<=^ {2})[a-z]+(?= +- )/gm);
  assert.ok(commands.includes("cost"));
  const files = [
    "man/man1/hlod.1",
    "bash-completion/completions/hlod",
    "zsh/vendor-completions/_hlod",
    "fish/vendor_completions.d/hlod.fish",
  ];
  for (const file of files) {
    const text = readFileSync(join(prefix, "share", file), "utf8");
    for (const command of commands)
      assert.match(text, new RegExp(`(\\b|\\\\fB)${command}\\b`), file);
  }
});

it("completes flags and devices in Bash", () => {
  const script = `source share/bash-completion/completions/hlod
    COMP_WORDS=(hlod "$@") COMP_CWORD=$#
    _hlod bin/hlod "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"
    echo "\${COMPREPLY[*]}"`;
  const complete = (...words) => run("bash", "-c", script, "bash", ...words).trim();
  assert.equal(complete("check", "--fa"), "--fail-on");
  assert.match(complete("cost", "--target", ""), /^v100 .* h100-sxm .* cpu$/);
});
