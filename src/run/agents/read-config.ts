import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, objectOf } from "../../core/json.js";
import { systemFault } from "../../core/system-fault.js";
import { findJsonErrorLine } from "../../transcripts/records.js";

/**
 * Reads one of an agent's settings files. A missing file counts as empty. A broken file is an error, because ignoring
 * it could send the user's key to the wrong provider.
 */
export function readConfig(path: string, parse: (text: string) => unknown): JsonObject {
  let text = "";
  try {
    text = legacyHookDecode(readFileSync(path));
    return text.trim() === "" ? {} : objectOf(parse(text));
  } catch (cause) {
    const { code, line } = objectOf(cause);
    if (code === "ENOENT" || code === "ENOTDIR") return {};
    // A parser's own message quotes the file, which may hold a key. Only the TOML parser's error has a `line`.
    const fault =
      code === undefined
        ? `its syntax is wrong at line ${line ?? findJsonErrorLine(text)}`
        : (systemFault(cause) ?? messageOf(cause));
    throw new ThreadfoldError(
      "invalid_config",
      `${path} cannot be read (${fault}), so threadfold cannot tell where the agent sends its calls. Fix the file.`,
    );
  }
}

/** `folder`, and then each folder above it. */
export const listFoldersUp = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...listFoldersUp(dirname(folder))];
