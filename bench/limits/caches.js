// The cases of bench/limits/index.js that bound what a process remembers. Past one, the oldest entry is let go.
import { fit, openMemory } from "../../dist/index.js";
import { png } from "../../test/support/texts.js";
import { importModules } from "../modules.js";
import { MB } from "./library.js";
import { limit } from "./limit.js";

const budget = 10_000;

/** Uses `count` entries, and the first again. `spent` returns the work so far, which grows only for one that was let go. */
async function useFirstAgain(count, use, spent) {
  for (let at = 0; at < count; at++) await use(at);
  const before = spent();
  await use(0);
  return spent() > before ? "let go" : undefined;
}

const histories = (chars) => (count) => {
  let counted = 0;
  const counter = (text) => {
    if (text.startsWith("History")) counted++;
    return 1;
  };
  const use = (at) => fit([{ role: "user", content: `History ${at}`.padEnd(chars) }], { budget, counter });
  return useFirstAgain(count, use, () => counted);
};

/** Each thread has one message of about a megabyte, and the work is the reading of it from the store. */
const threads = (content, use) => async (count) => {
  const store = (await importModules("stores/memory-store")).openMemoryStore();
  let reads = 0;
  async function readRecords(...args) {
    const records = await store.readRecords(...args);
    if (records.some((record) => record?.length >= MB)) reads++;
    return records;
  }
  const memory = await openMemory({ ...store, readRecords });
  async function useThread(at) {
    const thread = await memory.openThread(`${at}`, { budget });
    await thread.append({ role: "user", content }, { key: "once" });
    await use(thread);
  }
  return useFirstAgain(count, useThread, () => reads);
};

const IMAGE = [{ type: "image_url", image_url: { url: `data:image/png;base64,${png(10, 10, 0.75 * MB)}` } }];
const LET_GO = /^let go/;

export const CACHE_LIMITS = {
  "histories that fit remembers": limit(256, LET_GO, histories(20)),
  "megabytes that fit remembers": limit(31, LET_GO, histories(MB)),
  "megabytes of threads' windows": limit(
    95,
    LET_GO,
    threads(IMAGE, (thread) => thread.context()),
  ),
};
