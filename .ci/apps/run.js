// Packs the package once and tries it in small apps, as users would: `node .ci/apps/run.js [NAME...]`. It needs the registry.
// An app is NAME.js or NAME/index.js in this folder. Its default export, `async ({ tarball, folder }) => string`, installs
// what it needs in the empty folder, runs its main job, asserts on the result and says in one line what worked.
// TARBALL names a tarball that is already packed.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, run } from "../support/commands.js";

const apps = new Map(
  readdirSync(import.meta.dirname)
    .filter((name) => name !== "run.js")
    .map((name) => [name.replace(/\.js$/, ""), join(import.meta.dirname, name, name.endsWith(".js") ? "" : "index.js")])
    .filter(([, path]) => existsSync(path)),
);

function pack(place) {
  run(ROOT, "npm", "pack", "--pack-destination", place);
  return join(place, readdirSync(place)[0]);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : [...apps.keys()];
const unknown = names.find((name) => !apps.has(name));
if (unknown) throw new Error(`There is no app "${unknown}". Choose from ${[...apps.keys()].join(", ")}.`);

const place = mkdtempSync(join(tmpdir(), "threadfold-"));
try {
  const tarball = process.env.TARBALL ? resolve(process.env.TARBALL) : pack(place);
  for (const name of names) {
    const [folder, start] = [join(place, name), performance.now()];
    mkdirSync(folder);
    try {
      const { default: tryApp } = await import(pathToFileURL(apps.get(name)));
      const line = await tryApp({ tarball, folder });
      console.log(`ok   ${name} (${Math.round((performance.now() - start) / 1000)} s): ${line}`);
    } catch (error) {
      console.error(`FAIL ${name}:`, error);
      process.exitCode = 1;
    }
    rmSync(folder, { recursive: true });
  }
} finally {
  rmSync(place, { recursive: true });
}
