import { hash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { sum } from "../core/sum.js";
import { formatCount, plural } from "../core/text.js";
import type { ListedFile } from "../transcripts/files/list-files.js";
import { readFileParts } from "../transcripts/files/read-file.js";
import type { Transcript } from "../transcripts/transcript.js";
import type { Progress } from "./progress.js";
import { nameFile } from "./with-file.js";

/** A conversation from a file, or the error that stopped the reading of that file or of one of its parts. */
export type ReadResult = {
  readonly path: string;
  /** The file's name for messages, followed by the entry's name if the file is a zip or a database. */
  readonly name: string;
  readonly isDiscovered: boolean;
  /** An id derived from the file's path and the conversation's position in it. Absent for stdin. */
  readonly locationId?: string;
} & ({ readonly transcript: Transcript } | { readonly error: unknown });

/** Formatted as a UUID, like the other generated ids. */
const hashLocation = (...place: readonly unknown[]): string =>
  hash("sha256", JSON.stringify(place)).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

async function* readOneFile(
  { path, isDiscovered, error }: ListedFile,
  onBytes: (count: number) => void,
): AsyncGenerator<ReadResult> {
  try {
    if (error) throw error;
    const real = path === "-" ? undefined : await realpath(path).catch(() => undefined);
    for await (const part of readFileParts(path, onBytes)) {
      const name = part.name === undefined ? nameFile(path) : `${path}: ${part.name}`;
      const source = { path, name, isDiscovered: part.isDiscovered ?? isDiscovered };
      try {
        let index = 0;
        for await (const transcript of part.read())
          yield { ...source, transcript, locationId: real && hashLocation(real, part.name, index++) };
      } catch (error) {
        yield { ...source, error };
      }
    }
  } catch (error) {
    yield { path, name: nameFile(path), isDiscovered, error };
  }
}

export async function* readFiles(files: readonly ListedFile[], progress: Progress): AsyncGenerator<ReadResult> {
  let start = 0;
  for (const [at, file] of files.entries()) {
    progress.set(start, files.length > 1 ? `${formatCount(at + 1)} of ${plural(files.length, "file")}` : undefined);
    yield* readOneFile(file, progress.add);
    start += file.bytes;
  }
}

export const countBytes = (files: readonly ListedFile[]): number => sum(files, ({ bytes }) => bytes);
