// Older versions of opencode keep each message and part in a file, and newer ones in a database row. Both are assembled
// into the shape of `opencode export`.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { type JsonObject, objectOf, scalarText, tryParseJson } from "../../core/json.js";
import { type Database, loadSqlite } from "../../stores/sqlite-file.js";
import { opencode } from "../logs/opencode.js";
import { readExport } from "../read-transcript.js";
import { readText } from "../text.js";
import type { Transcript } from "../transcript.js";
import { type OnBytes, readBytes } from "./file-bytes.js";
import type { FilePart } from "./file-part.js";

export const OPENCODE_SESSION_FILE = /[\\/]storage[\\/]session[\\/][^\\/]+[\\/]ses_\w+\.json$/;

/** A crash can leave one record unfinished, which must not cost the rest of its session. */
function parseRecord(text: unknown, name: string, warnings: string[]): JsonObject[] {
  const value = tryParseJson(scalarText(text));
  if (value === undefined) warnings.push(`${name} is damaged, and was left out`);
  return value === undefined ? [] : [objectOf(value)];
}

export async function readSessionFiles(path: string): Promise<Transcript> {
  const warnings: string[] = [];
  const storage = join(path, "..", "..", "..");
  const read = async (file: string) =>
    parseRecord(await readText(readBytes(file)).catch(() => ""), basename(file), warnings)[0] ?? {};
  /** Ids rise with time. */
  const list = async (folder: string) =>
    (await readdir(folder).catch(() => []))
      .filter((name) => name.endsWith(".json"))
      .sort()
      .map((name) => join(folder, name));
  const messages: JsonObject[] = [];
  for (const file of await list(join(storage, "message", basename(path, ".json")))) {
    const parts: JsonObject[] = [];
    for (const part of await list(join(storage, "part", basename(file, ".json")))) parts.push(await read(part));
    messages.push({ info: await read(file), parts });
  }
  const info = { id: basename(path, ".json"), ...(await read(path)) };
  return { ...readExport(opencode, { info, messages }), warnings };
}

function readSessionRows(database: Database, session: JsonObject): Transcript {
  const warnings: string[] = [];
  const select = (sql: string) => database.prepare(sql).all(scalarText(session.id));
  const parse = ({ id, data }: JsonObject) => parseRecord(data, scalarText(id), warnings);
  const parts = groupBy(
    select("SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id"),
    (row) => row.message_id,
  );
  const messages = select("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id").map((row) => ({
    info: { ...parse(row)[0], id: row.id },
    parts: parts.get(row.id)?.flatMap(parse),
  }));
  const { id, directory, title, parent_id: parentID, time_updated: updated, revert } = session;
  const info = { id, directory, title, parentID, time: { updated }, revert: tryParseJson(scalarText(revert)) };
  return { ...readExport(opencode, { info, messages }), warnings };
}

function inDatabase<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof ThreadfoldError) throw cause;
    throw new ThreadfoldError(
      "invalid_input",
      `It is a database, but cannot be read as opencode's (${messageOf(cause)}). For opencode, give the output of opencode export instead. For a threadfold store, use --store sqlite:PATH.`,
      { cause },
    );
  }
}

/** It is opened only to read, so opencode may be running. */
export async function* readOpencodeDatabase(path: string, bytes: number, onBytes?: OnBytes): AsyncGenerator<FilePart> {
  const { DatabaseSync } = await loadSqlite();
  const database = inDatabase(() => new DatabaseSync(path, { readOnly: true }));
  try {
    const sessions = inDatabase(() => database.prepare("SELECT * FROM session ORDER BY time_created, id").all());
    for (const session of sessions) {
      yield {
        name: scalarText(session.id),
        isDiscovered: true,
        async *read() {
          yield inDatabase(() => readSessionRows(database, session));
        },
      };
      onBytes?.(bytes / sessions.length);
    }
  } finally {
    database.close();
  }
}
