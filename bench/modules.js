import { fileURLToPath } from "node:url";

const ROOT = new URL("../", import.meta.url);

/** The source as one script for each file. `dist` is a bundle, in which only the public entries can be reached. */
export const MODULES = new URL("build/modules/", ROOT);

export async function buildModules() {
  // Loaded here, so that a process that only imports the modules does without them.
  const [{ build }, { default: config }] = await Promise.all([import("vite"), import("../vite.config.js")]);
  const output = { preserveModules: true, preserveModulesRoot: "src" };
  const { input, external } = config.build.rolldownOptions;
  const rolldownOptions = { input, external, output, treeshake: false };
  await build({
    configFile: false,
    root: fileURLToPath(ROOT),
    logLevel: "warn",
    build: { ssr: true, target: config.build.target, outDir: fileURLToPath(MODULES), rolldownOptions },
  });
}

/** All that the built modules at `paths` export, as one object. */
export async function importModules(...paths) {
  return Object.assign({}, ...(await Promise.all(paths.map((path) => import(new URL(`${path}.js`, MODULES))))));
}
