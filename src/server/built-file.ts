import { createRequire } from "node:module";
import { join } from "node:path";

/** The path of a file or folder in the package's `dist/`. */
export const builtFile = (path: string): string =>
  join(createRequire(import.meta.url).resolve("threadfold/package.json"), "../dist", path);
