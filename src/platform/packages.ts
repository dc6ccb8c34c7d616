/**
 * The installed version of a package, or `undefined` if it has no package.json, as in a bundle. That is read as a file,
 * because not every package exports it, and an old package may not load at all. Node's modules are not imported, so
 * that bundlers leave this alone.
 */
export function findVersion(name: string): string | undefined {
  try {
    const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
    const folders = process
      .getBuiltinModule("node:module")
      .createRequire(import.meta.url)
      .resolve.paths(name);
    const manifest = folders?.map((folder) => `${folder}/${name}/package.json`).find((path) => existsSync(path));
    const version: unknown = manifest && JSON.parse(readFileSync(manifest, "utf8")).version;
    return typeof version === "string" ? version : undefined;
  } catch {
    return undefined;
  }
}
