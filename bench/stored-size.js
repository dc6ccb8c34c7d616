// The size of an agent thread's records, against the JSON of its messages. It is asked for its context before each reply.
// Usage: node bench/stored-size.js [MESSAGES]
import { statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { openMemory } from "../dist/index.js";
import { report, sum } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { conversation } from "./workload.js";

/** A name is the thread's prefix, its kind and the rest, with slashes between. SQLite keeps the index in other tables. */
const SIZES = `SELECT substr(rest, 1, instr(rest || '/', '/') - 1) AS kind, sum(length(CAST(text AS BLOB))) AS bytes
  FROM (SELECT substr(name, instr(name, '/') + 1) AS rest, text FROM records) GROUP BY kind ORDER BY bytes DESC`;

const messages = conversation(Number(process.argv[2] ?? 10_000));
const folder = scratchFolder();
const path = join(folder, "threads.db");
const memory = await openMemory(`sqlite:${path}`);
const thread = await memory.createThread({ budget: 32_000 });
for (const message of messages) {
  if (message.role === "assistant") await thread.context();
  await thread.append(message);
}
await memory.close();

const database = new DatabaseSync(path);
const kinds = database.prepare(SIZES).all();
database.close();
const share = (bytes) => bytes / Buffer.byteLength(JSON.stringify(messages));
const total = share(sum(kinds, ({ bytes }) => bytes));
const detail = kinds.map(({ kind, bytes }) => `${kind} ${share(bytes).toFixed(3)}`).join(", ");
report(`The records of ${messages.length} messages, against those`, total, 1.5, `${total.toFixed(2)}: ${detail}`);
console.log(`     SQLite's whole file, with the index: ${share(statSync(path).size).toFixed(2)}`);
