// Writes dist/page.html, which lacks only its survey, and dist/als.js. The same source and lock
// file give the same bytes on every machine.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");
const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Returns one file of code, which is not minified so that it can be read, and its licences. */
function bundle(entry, format) {
  const { outputFiles, metafile } = buildSync({
    entryPoints: [entry],
    bundle: true,
    format,
    target: "es2022",
    legalComments: "none",
    metafile: true,
    write: false,
  });
  const paths = Object.keys(metafile.inputs);
  const folders = new Set(paths.flatMap((p) => p.match(/^node_modules\/(@[^/]+\/)?[^/]+/g) ?? []));
  const licences = [...folders].sort().map((f) => `/* ${f}\n${read(`${f}/LICENSE`)}*/\n`);
  return outputFiles[0].text + licences.join("");
}

const parts = {
  style: read("src/page/page.css"),
  worker: bundle("src/page/worker.ts", "iife"),
  script: bundle("src/page/main.ts", "iife"),
};
for (const [name, text] of Object.entries(parts)) {
  if (/<\/(script|style)|<script|\{\{survey\}\}/i.test(text)) {
    throw new Error(`the ${name} holds text that would break out of its element`);
  }
}
// The worker inherits this policy from the page.
const policy = [
  "default-src 'none'",
  `script-src ${hash(parts.script)}`,
  `style-src ${hash(parts.style)}`,
  "worker-src blob:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");
const pieces = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${policy}" />`,
  style: `<style>${parts.style}</style>`,
  scripts: [
    `<script type="application/json" id="survey">{{survey}}</script>`,
    `<script type="text/plain" id="worker">${parts.worker}</script>`,
    `<script>${parts.script}</script>`,
  ].join("\n"),
};

mkdirSync("dist", { recursive: true });
const page = read("src/page/page.html").replace(/<!-- (\w+) -->/g, (_, name) => pieces[name]);
writeFileSync("dist/page.html", page);
writeFileSync("dist/als.js", bundle("src/als.ts", "esm"));
