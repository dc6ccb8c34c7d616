// What the fuzzer's targets share: ways to set a thread up, and the checks that must hold whatever it was given.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { STEPS } from "../fuzz-seeds.js";
import { historyOf, speak } from "../speak.js";

export const BUDGETS = [300, 700, 1200, 4000, 100_000];

/** Bad input cannot damage a store, so these codes mean that some was let in. */
const STORE_FAULTS = ["store_damaged", "store_unavailable"];

/** Runs `use` with a new folder, and removes it afterwards. */
export async function inFolder(use) {
  const folder = mkdtempSync(join(tmpdir(), "threadfold-fuzz-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function makeChecks(library) {
  const { ThreadfoldError, openMemory } = library;

  /** The result, or `undefined` for a `ThreadfoldError` whose code is not `forbidden`. */
  async function attempt(promise, forbidden = STORE_FAULTS) {
    try {
      return (await promise) ?? true;
    } catch (error) {
      if (!(error instanceof ThreadfoldError) || forbidden.includes(error.code)) throw error;
      return undefined;
    }
  }

  /** A memory, and a way to get one of its threads as another process would, with nothing cached. */
  async function twoMemories(options) {
    const store = library.openMemoryStore();
    const [memory, other] = [await openMemory(store, options), await openMemory(store)];
    return { memory, elsewhere: ({ id }) => other.getThread(id) };
  }

  async function checkFitted(promise) {
    const result = await attempt(promise);
    if (!result) return false;
    assert.ok(result.report.tokensAfter <= result.report.budget, "the request is over its budget");
    return true;
  }

  /** Whatever a thread has taken in, it must go on working, here and elsewhere. */
  async function useThread(thread, elsewhere, random) {
    const logged = await thread.messages();
    await checkFitted(thread.context());
    await thread.search("booking disk_full rows");
    if (logged.length > 0) await thread.recall(`#${random.pick(logged).seq}`);
    await attempt(thread.append({ role: "user", content: "Go on." }, { format: "openai-chat" }));
    const reopened = await elsewhere(thread);
    // A mutated ttlSeconds may have run out.
    if (!reopened) return;
    assert.deepEqual((await reopened.messages()).slice(0, logged.length), logged);
    await checkFitted(reopened.context());
    if (random.oneIn(4)) await attempt(library.inspect(reopened));
  }

  async function startedThread(format = "openai-chat", budget = 1200) {
    const { memory, elsewhere } = await twoMemories();
    const thread = await memory.createThread({ format, budget });
    await thread.append(historyOf(speak(format, STEPS)));
    await thread.context();
    return { thread, elsewhere };
  }

  return { attempt, twoMemories, checkFitted, useThread, startedThread };
}
