import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { install, run } from "../support/commands.js";
import { addPrograms } from "../support/samples.js";
import { tryRuntime } from "../support/try-runtime.js";

/** Words that only a store, a thread, the server or the command holds. */
const NOT_FOR_FIT = /sqlite:|postgres:|redis:|readRecords|CREATE TABLE|createServer|x-threadfold|commander\./;

/** Before the first call, and with all that is loaded on use. */
const MAX_GZIPPED_KILOBYTES = { first: 260, all: 1900 };

const kilobytes = (files, encode = (bytes) => bytes) =>
  Math.round(files.reduce((total, path) => total + encode(readFileSync(path)).length, 0) / 1000);

/** Not `localhost`, so that the page is no secure context and lacks `crypto.subtle` and `crypto.randomUUID`. */
const HOST = "app.test";

async function runInChromium(script) {
  const server = createServer((request, response) => {
    const isScript = request.url === "/app.js";
    response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.setHeader("content-security-policy", "default-src 'self'");
    response.end(isScript ? script : '<script src="/app.js"></script>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const browser = await chromium.launch({
    executablePath: run(".", "sh", "-c", "command -v chromium").trim(),
    args: [
      "--disable-background-networking",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND`,
    ],
  });
  try {
    const page = await browser.newPage();
    const printed = new Promise((resolve, reject) => {
      page.on("pageerror", reject);
      page.on("close", () => reject(new Error("The page printed nothing.")));
      page.on("console", (message) => message.type() === "log" && resolve(message.text()));
      setTimeout(() => page.close(), 120_000).unref();
    });
    return (await Promise.all([printed, page.goto(`http://${HOST}:${server.address().port}/`)]))[0];
  } finally {
    await browser.close();
    server.close();
  }
}

export default async function esbuild({ tarball, folder }) {
  install(folder, tarball, "esbuild");
  const expected = addPrograms(folder);
  const { buildSync } = createRequire(join(folder, "package.json"))("esbuild");
  const bundle = (entryPoints, options) => {
    const { warnings, metafile } = buildSync({
      absWorkingDir: folder,
      entryPoints,
      bundle: true,
      metafile: true,
      ...options,
    });
    assert.deepEqual(warnings, []);
    return metafile.outputs;
  };
  const read = (path) => readFileSync(join(folder, path), "utf8");

  writeFileSync(join(folder, "only-fit.js"), 'import { fit } from "threadfold"; globalThis.fit = fit;');
  for (const platform of ["node", "browser"]) {
    // The tokenizer's vocabulary has every word.
    bundle(["only-fit.js"], { platform, minify: true, outdir: platform, external: ["*/o200k_base.js"] });
    assert.equal(NOT_FOR_FIT.exec(read(`${platform}/only-fit.js`))?.[0], undefined);
  }

  for (const [format, extension] of [
    ["esm", ".mjs"],
    ["cjs", ".cjs"],
  ]) {
    bundle(["print-fit-jobs.js", "use-sqlite.js"], {
      platform: "node",
      format,
      outdir: "node",
      outExtension: { ".js": extension },
    });
    tryRuntime(folder, expected, [process.execPath], (name) => `node/${name}${extension}`);
  }
  bundle(["print-fit-jobs.js"], { outdir: "browser" });
  assert.equal(await runInChromium(read("browser/print-fit-jobs.js")), expected);

  const outputs = bundle(["only-fit.js"], { format: "esm", splitting: true, minify: true, outdir: "split" });
  const reach = (kinds) => {
    const reached = new Set(["split/only-fit.js"]);
    for (const file of reached)
      for (const { path, kind } of outputs[file].imports) if (kinds.includes(kind)) reached.add(path);
    return [...reached].map((path) => join(folder, path));
  };
  const files = { first: reach(["import-statement"]), all: reach(["import-statement", "dynamic-import"]) };
  const sizes = Object.entries(files).map(([part, paths]) => {
    const gzipped = kilobytes(paths, gzipSync);
    assert.ok(gzipped <= MAX_GZIPPED_KILOBYTES[part], `${part}: ${gzipped} kB gzipped`);
    return `${kilobytes(paths)} kB (${gzipped} gzipped)`;
  });
  return `Bundles run on Node, as ESM and CommonJS, and in Chromium. fit alone takes ${sizes[0]} at first, and ${sizes[1]} in all.`;
}
