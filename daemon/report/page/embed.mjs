// Joins the bundled script, style and licences of the current folder into report_page.inc: the page
// as two C++ strings, between which hlod writes a module's data.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

function read(file) {
  const text = readFileSync(file, "utf8");
  if (/<\/(script|style)|<!--|\)hlod_page"/i.test(text)) {
    throw new Error(`${file} has text that would end its element or its C++ string`);
  }
  return text;
}

const script = read("main.js");
const hash = createHash("sha256").update(script).digest("base64");
// Only this script may run, and nothing may be fetched. Plot writes style elements of its own.
const policy = `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'`;

const beforeData = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hlod report</title>
<style>${read("style.css")}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="data">`;

const afterData = `</script>
<script>${script}</script>
<script type="text/plain" id="licenses">
${read("licenses.txt")}</script>
</body>
</html>
`;

writeFileSync(
  "report_page.inc",
  `constexpr char kPageBeforeData[] = R"hlod_page(${beforeData})hlod_page";\n` +
    `constexpr char kPageAfterData[] = R"hlod_page(${afterData})hlod_page";\n`,
);
