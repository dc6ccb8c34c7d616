import { stat } from "node:fs/promises";
import { ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { systemFault } from "../core/system-fault.js";
import { formatCount } from "../core/text.js";
import type { Format } from "../formats/codec.js";
import { type OnBytes, readBytes } from "../transcripts/files/file-bytes.js";
import { readFileParts } from "../transcripts/files/read-file.js";
import { NoConversation } from "../transcripts/plain-input.js";
import { takeOnly } from "../transcripts/read-transcript.js";
import type { Transcript } from "../transcripts/transcript.js";
import { startProgress } from "./progress.js";
import { printStatus } from "./terminal.js";
import { hasUiMessages, readUiMessages } from "./ui-messages.js";

/** A smaller file is read before a bar could be seen. */
export const PROGRESS_FROM_BYTES = 2 * 2 ** 20;

export const nameFile = (path: string): string => (path === "-" ? "stdin" : path);

async function* withProgress<T>(path: string, read: (onBytes: OnBytes) => AsyncIterable<T>): AsyncGenerator<T> {
  const size = path === "-" ? 0 : (await stat(path)).size;
  const isLarge = size >= PROGRESS_FROM_BYTES;
  const progress = await startProgress("Reading", isLarge ? size : 0);
  try {
    yield* read(progress.add);
  } finally {
    progress.stop();
  }
  if (isLarge && process.stderr.isTTY) printStatus(`Read ${Math.round(size / 1e6)} MB. Working on it…`);
}

/** Returns `error` with the file's name in front of its message. An unexpected error is returned unchanged. */
export function withFileName(name: string, error: unknown): unknown {
  if (error instanceof ThreadfoldError)
    return new ThreadfoldError(error.code, `${name}: ${error.message}`, { cause: error });
  const cause = systemFault(error);
  if (cause === undefined) return error;
  const problem =
    objectOf(error).code === "EISDIR"
      ? "It is a folder. Name one file in it, or store all of its conversations with threadfold import."
      : `It cannot be read (${cause}). Check the path.`;
  return new ThreadfoldError("invalid_input", `${name}: ${problem}`, {
    cause: error,
  });
}

/** Does `job` with the bytes of `path`, or of stdin for `-`. Every failure names the file. */
export async function withBytes<T>(
  path: string,
  job: (chunks: AsyncIterable<Uint8Array>, name: string) => Promise<T>,
): Promise<T> {
  const name = nameFile(path);
  try {
    return await job(path === "-" ? process.stdin : withProgress(path, (onBytes) => readBytes(path, onBytes)), name);
  } catch (error) {
    throw withFileName(name, error);
  }
}

/** Converts any UIMessages, and checks that `--format` agrees with what the file turned out to be. */
export async function applyFormat(read: Transcript, given: Format | undefined): Promise<Transcript> {
  const transcript = given !== "gemini" && hasUiMessages(read) ? await readUiMessages(read) : read;
  const { log } = transcript;
  if (log && given && given !== log.format)
    throw new ThreadfoldError(
      "invalid_config",
      `${log.name} is read as ${log.format}. Leave out --format. To convert it, use threadfold fit --to.`,
    );
  return transcript;
}

export const describeLeftOut = (counts: Iterable<readonly [string, number]>): string =>
  Array.from(counts, ([what, count]) => `${what} (${formatCount(count)})`).join(", ");

async function* readAll(path: string, onBytes: OnBytes): AsyncGenerator<Transcript> {
  for await (const { read, isDiscovered } of readFileParts(path, onBytes))
    try {
      yield* read();
    } catch (error) {
      if (!(isDiscovered && error instanceof NoConversation)) throw error;
    }
}

/** Reads the conversation in `path` and does `job` with it. Warnings go to stderr. Every failure names the file. */
export async function withFile(
  path: string,
  given: Format | undefined,
  job: (transcript: Transcript, format: Format | undefined) => Promise<void> | void,
): Promise<void> {
  const name = nameFile(path);
  try {
    const transcript = await applyFormat(
      await takeOnly(withProgress(path, (onBytes) => readAll(path, onBytes))),
      given,
    );
    const leftOut = describeLeftOut(transcript.agentLog?.leftOut ?? []);
    for (const warning of [...transcript.warnings, ...(leftOut ? [`left out of the log: ${leftOut}`] : [])])
      printStatus(`threadfold: ${name}: warning: ${warning}`);
    await job(transcript, transcript.log?.format ?? given);
  } catch (error) {
    throw withFileName(name, error);
  }
}
