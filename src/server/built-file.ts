import { createRequire } from "node:module";
import { join } from "node:path";

/** The path of one of the package's own scripts, for another process or a worker to run. */
export const builtFile = (path: string): string =>
  join(createRequire(import.meta.url).resolve("threadfold/package.json"), "../dist", path);
