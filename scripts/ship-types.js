// Keeps only the declarations in dist/ that the public ones lead to, and copies in those of the bundled packages that they name.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = join(import.meta.dirname, "..");
const DIST = join(ROOT, "dist");
const SPECIFIER = /(?<=^(?:import|export|\}).* from ["']|\bimport\(["'])[^"']+/gm;

const { exports, dependencies, peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const isInstalled = (specifier) =>
  specifier.startsWith("node:") ||
  Object.keys({ ...dependencies, ...peerDependencies }).some((name) => `${specifier}/`.startsWith(`${name}/`));

function findDeclaration(specifier, importer) {
  const script = specifier.startsWith(".")
    ? join(dirname(importer), specifier)
    : fileURLToPath(import.meta.resolve(specifier));
  return script.replace(/(\.min)?\.[jt]s$/, ".d.ts");
}

const shippedPath = (file) =>
  file.startsWith(DIST + sep) ? file : join(DIST, "bundled-types", file.split(`node_modules${sep}`).at(-1));

const reached = new Set(Object.values(exports).flatMap(({ types }) => (types ? [join(ROOT, types)] : [])));
for (const file of reached) {
  const folder = dirname(shippedPath(file));
  const text = readFileSync(file, "utf8").replace(SPECIFIER, (specifier) => {
    if (isInstalled(specifier)) return specifier;
    const target = findDeclaration(specifier, file);
    if (!existsSync(target)) throw new Error(`${file} imports ${specifier}, whose types are not at ${target}.`);
    reached.add(target);
    const path = relative(folder, shippedPath(target)).replaceAll(sep, "/");
    return path.replace(/^(?!\.)/, "./").replace(/\.d\.ts$/, ".js");
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(shippedPath(file), text);
}

const shipped = new Set([...reached].map(shippedPath));
// A folder comes after what it holds.
for (const entry of readdirSync(DIST, { recursive: true, withFileTypes: true }).reverse()) {
  const path = join(entry.parentPath, entry.name);
  if (entry.name.endsWith(".d.ts") && !shipped.has(path)) rmSync(path);
  else if (entry.isDirectory() && readdirSync(path).length === 0) rmdirSync(path);
}
