// A headless Chromium that can reach nothing but this machine.

import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { findProgram, need, patience, root } from "./setup.mjs";

const executablePath = process.env.CHROMIUM ?? findProgram("chromium");

export function needBrowser() {
  need(executablePath, "Chromium, on PATH or in CHROMIUM");
  need(parseInt(process.versions.node) >= 20, "Node.js 20, for Playwright");
}

export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-sync",
      "--disable-background-networking",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

export async function newPage(browser, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(patience);
  return page;
}

/** Leaves a picture in build/screenshots, for a person to look at. */
export async function screenshot(page, name, options = {}) {
  const folder = join(root, "build/screenshots");
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled", ...options });
}
