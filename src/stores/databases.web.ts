import { ThreadfoldError } from "../core/errors.js";
import type * as node from "./databases.js";

export const loadDatabase: typeof node.loadDatabase = async (kind) => {
  throw new ThreadfoldError(
    "invalid_config",
    `A ${kind}: store needs Node, Bun or Deno, and this program was bundled for a Worker or a browser. Use "memory:" or a Store of your own.`,
  );
};
