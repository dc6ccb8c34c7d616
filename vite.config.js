import { readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, normalizePath } from "vite";

const { exports, bin } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

/** Each script that package.json names, such as `insight/index`, is built from the source file of that name. */
const entries = [...Object.values(exports).flatMap(Object.values), ...Object.values(bin)]
  .map((target) => /^(?:\.\/)?dist\/(.+)\.js$/.exec(target)?.[1])
  .filter((name) => name !== undefined);

// The source is joined into a few files because Node takes longer to find a hundred modules than to run them.
export default defineConfig({
  logLevel: "warn",
  // Only one of its encodings is used, which is a tenth of the package. Every other dependency stays outside.
  ssr: { noExternal: ["gpt-tokenizer"] },
  build: {
    ssr: true,
    target: "node20.19",
    license: { fileName: "LICENSES.md" },
    rolldownOptions: {
      input: Object.fromEntries(entries.map((name) => [name, `src/${name}.ts`])),
      output: {
        chunkFileNames: "chunks/[name].js",
        // So that a stack trace names the folder. Every entry needs these, and none of them loads anything heavy.
        codeSplitting: {
          groups: ["core", "formats", "tokens", "clip", "tools", "digest", "compaction", "request", "fit"].map(
            (name) => ({
              name,
              test: (path) => path.startsWith(normalizePath(join(import.meta.dirname, "src", name, "/"))),
            }),
          ),
        },
      },
    },
  },
});
