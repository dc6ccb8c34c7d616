import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Entry, ZipFile } from "yauzl";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { sum } from "../../core/sum.js";
import { NoConversation } from "../plain-input.js";
import { readTranscripts } from "../read-transcript.js";
import type { OnBytes } from "./file-bytes.js";
import type { FilePart } from "./file-part.js";
import { chooseLogNames } from "./list-files.js";

function refuseZip(cause: unknown): never {
  throw new ThreadfoldError(
    "invalid_input",
    `This zip cannot be read (${messageOf(cause)}). Download it again, or unpack it and give the folder.`,
    { cause },
  );
}

async function chooseEntries(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  return [...groupBy(entries, ({ fileName }) => posix.dirname(fileName)).values()].flatMap((siblings) => {
    const byName = new Map(siblings.map((entry) => [posix.basename(entry.fileName), entry]));
    return chooseLogNames([...byName.keys()]).flatMap((name) => byName.get(name) ?? []);
  });
}

async function* readEntry(zip: ZipFile, entry: Entry, onBytes?: OnBytes): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      onBytes?.(chunk.length);
      yield chunk;
    }
  } catch (cause) {
    refuseZip(cause);
  }
}

/** A zip is read from its end, so one inside another has to be unpacked first. */
async function* readInnerZip(bytes: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<FilePart> {
  const folder = await mkdtemp(join(tmpdir(), "threadfold-"));
  try {
    const path = join(folder, "inner.zip");
    await pipeline(bytes, createWriteStream(path));
    for await (const part of readZip(path, undefined, true)) yield { ...part, name: `${name}/${part.name}` };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The entries that may hold conversations. The media in an export, which can be gigabytes, are never read. */
export async function* readZip(path: string, onBytes?: OnBytes, isInner = false): AsyncGenerator<FilePart> {
  const zip = await (await import("yauzl")).openPromise(path, { autoClose: false }).catch(refuseZip);
  try {
    const entries = await chooseEntries(zip).catch(refuseZip);
    if (entries.length === 0 && !isInner)
      throw new NoConversation(
        "This zip has no conversations.json, and no other .json or .jsonl file. Check that it is the right export.",
      );
    const share = zip.fileSize / (sum(entries, ({ uncompressedSize }) => uncompressedSize) || 1);
    for (const entry of entries) {
      const name = entry.fileName;
      const bytes = () => readEntry(zip, entry, (count) => onBytes?.(count * share));
      if (!/\.zip$/i.test(name)) yield { name, isDiscovered: true, read: () => readTranscripts(bytes(), name) };
      else if (!isInner) yield* readInnerZip(bytes(), name);
    }
  } finally {
    zip.close();
  }
}
