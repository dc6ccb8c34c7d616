import { open, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { ZIP_START } from "../decompress.js";
import { readTranscripts } from "../read-transcript.js";
import type { Transcript } from "../transcript.js";
import { withEarlierRollouts } from "./codex-rollouts.js";
import { type OnBytes, readBytes } from "./file-bytes.js";
import type { FilePart } from "./file-part.js";
import { OPENCODE_SESSION_FILE, readOpencodeDatabase, readSessionFiles } from "./opencode-storage.js";
import { readZip } from "./zip.js";

const GEMINI_PROJECT = /^(.*[\\/]tmp[\\/][^\\/]+)[\\/](?:chats[\\/]|checkpoint[^\\/]*$)/;

async function readStart(path: string): Promise<string> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(16), 0, 16, 0).finally(() => file.close());
  return buffer.toString("latin1");
}

/** Adds what the agent keeps in other files. */
async function complete(transcript: Transcript, path: string): Promise<Transcript> {
  const { agentLog } = transcript;
  if (agentLog?.session.base) return withEarlierRollouts(transcript, agentLog, path);
  const project = GEMINI_PROJECT.exec(path)?.[1];
  if (!agentLog || agentLog.session.folder || !project) return transcript;
  const folder = (await readFile(join(project, ".project_root"), "utf8").catch(() => "")).trim() || undefined;
  return { ...transcript, agentLog: { ...agentLog, session: { ...agentLog.session, folder } } };
}

/** The parts of the file at `given`, or of stdin for `-`. */
export async function* readFileParts(given: string, onBytes?: OnBytes): AsyncGenerator<FilePart> {
  if (given === "-") return yield { read: () => readTranscripts(process.stdin) };
  const stats = await stat(given);
  // A pipe has no real path, and can be read only once.
  const [path, start] = stats.isFile() ? [await realpath(given), await readStart(given)] : [given, ""];
  if (start.startsWith(ZIP_START)) return yield* readZip(path, onBytes);
  if (start === "SQLite format 3\0") return yield* readOpencodeDatabase(path, stats.size, onBytes);
  yield {
    async *read() {
      if (OPENCODE_SESSION_FILE.test(path)) return yield await readSessionFiles(path);
      for await (const transcript of readTranscripts(readBytes(given, onBytes), path)) yield complete(transcript, path);
    },
  };
}
