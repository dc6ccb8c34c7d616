import { ThreadfoldError } from "../core/errors.js";
import type * as node from "./folder-workspace.js";

function refuseFolder(): never {
  throw new ThreadfoldError(
    "invalid_config",
    "A workspace in a folder needs Node, Bun or Deno, and this program was bundled for a Worker or a browser. Leave the option workspace out, or pass an object with an append method.",
  );
}

export const resolveFolder: typeof node.resolveFolder = refuseFolder;

export const folderWorkspace: typeof node.folderWorkspace = refuseFolder;

/** A folder that another process logs to is out of reach. */
export const findFolderWorkspace: typeof node.findFolderWorkspace = () => undefined;
