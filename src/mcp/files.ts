import { constants } from "node:fs";
import { open, realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { ThreadfoldError } from "../core/errors.js";
import { redact } from "../core/redact.js";
import { systemFault } from "../core/system-fault.js";
import { abbreviate, quoted } from "../core/text.js";
import { holdsSecrets } from "./secret-files.js";

/** About 250,000 tokens, which is more than most models take. */
const MAX_FILE_BYTES = 2 ** 20;

/** The one folder from which files are read. */
export interface Root {
  readonly given: string;
  /** With its symlinks resolved. */
  readonly real: string;
}

export interface ReadFile {
  /** From the root, with forward slashes. It is the same however the file was named. */
  readonly path: string;
  /** With its secrets redacted. */
  readonly text: string;
  readonly isRedacted: boolean;
}

export async function openRoot(folder: string): Promise<Root> {
  const real = await realpath(folder).catch(() => undefined);
  if (real !== undefined && (await stat(real)).isDirectory()) return { given: resolve(folder), real };
  throw new ThreadfoldError("invalid_config", `--root is ${quoted(folder)}, which is not a folder. Check the path.`);
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

async function readInside(root: Root, name: string, refuse: (why: string) => Error): Promise<ReadFile> {
  const named = resolve(root.given, name);
  // This comes first, so that the answer does not tell what exists outside.
  const base = [root.given, root.real].find((folder) => isInside(folder, named));
  if (base === undefined) throw refuse("is outside the root. Name one inside it");
  const real = await realpath(named);
  if (!isInside(root.real, real)) throw refuse("leads out of the root by a symlink. Name one inside it");
  const path = relative(root.real, real);
  if (holdsSecrets(base, relative(base, named)) || holdsSecrets(root.real, path))
    throw refuse(
      "is of a kind that usually holds secrets, so it is never sent. Leave it out, and describe what matters without its values",
    );
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const facts = await file.stat();
    if (!facts.isFile()) throw refuse("is a folder or a device. Name the files themselves");
    if (facts.size > MAX_FILE_BYTES)
      throw refuse("is over the limit of 1 MB. Quote the part that matters in the prompt");
    const text = decodeText(await file.readFile());
    if (text === undefined || text.includes("\0"))
      throw refuse("is binary, or is not in UTF-8. Name only text files, saved as UTF-8");
    const redacted = redact(text);
    return { path: path.split(sep).join("/"), text: redacted, isRedacted: redacted !== text };
  } finally {
    await file.close();
  }
}

/** Reads a text file under the root, unless it usually holds secrets. Any other is `invalid_input`, by name. */
export async function readUnder(root: Root | undefined, name: string): Promise<ReadFile> {
  const refuse = (why: string, cause?: unknown) =>
    new ThreadfoldError("invalid_input", `The file ${JSON.stringify(abbreviate(name, 300))} ${why}.`, { cause });
  if (!root) throw refuse("cannot be read, because this server was started with no --root. Quote it in the prompt");
  try {
    return await readInside(root, name, refuse);
  } catch (error) {
    if (error instanceof ThreadfoldError) throw error;
    throw refuse(
      `cannot be read (${systemFault(error) ?? "not a path"}). Check its path, which is relative to the root`,
      error,
    );
  }
}
