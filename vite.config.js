import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { defineConfig, normalizePath } from "vite";

const manifest = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
const { exports, imports, bin, dependencies, optionalDependencies, peerDependencies } = manifest;

const inSource = (path) => normalizePath(join(import.meta.dirname, "src", path));

/** Each script that package.json names, such as `insight/index`, is built from the source file of that name. */
const entries = [...Object.values({ ...exports, ...imports }).flatMap(Object.values), ...Object.values(bin)]
  .map((target) => /^(?:\.\/)?dist\/(.+)\.js$/.exec(target)?.[1])
  .filter((name) => name !== undefined);

/** pi loads this one by its path. */
const PI_EXTENSION = "run/agents/pi-extension";

/** The proxy's worker threads load this one by its path. */
const WORKER = "server/workers/worker";

/** Not every entry needs these, or can load them, so they stay out of their folders' chunks. */
const APART = /\/(tokens\/pdf\/|formats\/endpoints\/|core\/(home|system-fault|zstd)\.ts)/;

/** The adapters' entries for `require` are copied as they are. Each loads this script by its path. */
const CHECK_PEERS = "adapters/check-peers";

const requireEntries = {
  name: "require-entries",
  generateBundle() {
    for (const fileName of Object.values(exports).flatMap(({ require }) => require?.replace("./dist/", "") ?? []))
      this.emitFile({ type: "asset", fileName, source: readFileSync(join(import.meta.dirname, "src", fileName)) });
  },
};

const isIn = (folder, path) => path.startsWith(inSource(`${folder}/`)) && !APART.test(path);

const NAMES_BY_FILE = new Map(Object.keys(imports).map((name) => [inSource(`${name.slice(1)}.ts`), name]));

/** A file that has a version for each runtime is imported by its name in `imports`, so that the user's tools choose one. */
const byConditions = {
  name: "by-conditions",
  enforce: "pre",
  resolveId(source, importer) {
    if (!importer) return undefined;
    const path = source.startsWith(".") ? normalizePath(join(dirname(importer), source)) : source;
    const name = NAMES_BY_FILE.get(path.replace(/\.js$/, ".ts"));
    return name && { id: name, external: true, moduleSideEffects: false };
  },
};

/** Rolldown's own `require` would put node:module into a chunk that every runtime loads. */
const requireWhereUsed = {
  name: "require-where-used",
  intro({ moduleIds }) {
    const modules = moduleIds.map((id) => this.getModuleInfo(id));
    return modules.some((module) => module?.inputFormat === "cjs" && module.importedIds.some(isBuiltin))
      ? 'import { createRequire as makeRequire } from "node:module";\nconst require = makeRequire(import.meta.url);'
      : "";
  },
};

/** On loading, pkijs sets a global that every copy of it shares, and so would undo a user's own. No signature is checked here. */
const withoutCryptoEngine = {
  name: "without-crypto-engine",
  transform: (code, path) => (path.includes("/pkijs/") ? code.replace(/^initCryptoEngine\(\);$/m, "") : undefined),
};

// The source is joined into a few files because Node takes longer to find a hundred modules than to run them.
export default defineConfig({
  logLevel: "warn",
  plugins: [byConditions, requireWhereUsed, withoutCryptoEngine, requireEntries],
  // Its other builds load node:diagnostics_channel.
  resolve: { alias: { "lru-cache": join(import.meta.dirname, "node_modules/lru-cache/dist/esm/browser/index.js") } },
  // What the source takes from devDependencies is bundled. Those packages are large, and only a part of each is used.
  ssr: { noExternal: true, external: Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }) },
  build: {
    ssr: true,
    target: "node20.19",
    license: { fileName: "LICENSES.md" },
    rolldownOptions: {
      external: ["cloudflare:workers"],
      transform: { inject: { Buffer: [inSource("platform/bytes.ts"), "Buffer"] } },
      input: Object.fromEntries(
        [...entries, PI_EXTENSION, WORKER, CHECK_PEERS].map((name) => [name, `src/${name}.ts`]),
      ),
      output: {
        chunkFileNames: "chunks/[name].js",
        polyfillRequire: false,
        // So that a stack trace names the folder. Every entry needs these, and none of them loads anything heavy.
        codeSplitting: {
          groups: ["core", "formats", "tokens", "clip", "tools", "digest", "compaction", "request", "fit"].map(
            (name) => ({
              name,
              test: (path) => isIn(name, path),
            }),
          ),
        },
      },
    },
  },
});
