import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, objectOf } from "../../core/json.js";
import { systemFault } from "../../core/system-fault.js";

/**
 * Reads an agent's own file of settings. One that is not there is empty. A broken one is an error, because it may
 * name another provider than the one to which the user's key would then be sent.
 */
export function readConfig(path: string, parse: (text: string) => unknown): JsonObject {
  try {
    const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "");
    return text.trim() === "" ? {} : objectOf(parse(text));
  } catch (cause) {
    const code = cause instanceof Error && "code" in cause ? cause.code : undefined;
    if (code === "ENOENT" || code === "ENOTDIR") return {};
    // A parser's message quotes the file, which may hold a key.
    const fault = code === undefined ? "its syntax is wrong" : (systemFault(cause) ?? messageOf(cause));
    throw new ThreadfoldError(
      "invalid_config",
      `${path} cannot be read (${fault}), so it is not known where the agent sends its calls. Fix the file.`,
    );
  }
}

/** `folder`, and then each folder above it. */
export const listFoldersUp = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...listFoldersUp(dirname(folder))];
