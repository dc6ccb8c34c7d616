import { onTestFinished } from "vitest";
import { openMemory } from "../../src/index.ts";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { historyOf, speak } from "./speak.js";

export const user = (content) => ({ role: "user", content });
export const reply = (content) => ({ role: "assistant", content });
export const chat = (steps) => historyOf(speak("openai-chat", steps));

/** A memory that is closed when the test ends. */
export async function opened(source, options) {
  const memory = await openMemory(source, options);
  onTestFinished(() => memory.close());
  return memory;
}

/**
 * A thread in a store that the test can watch and tamper with. `elsewhere()` gives the thread as another process would
 * find it, with nothing cached.
 */
export async function watchedThread(options = {}, memoryOptions = {}) {
  const inner = openMemoryStore();
  const seen = { names: [], writes: [] };
  const store = {
    ...inner,
    readRecords(thread, names) {
      seen.names.push(...names);
      return inner.readRecords(thread, names);
    },
    write(thread, write) {
      seen.writes.push(write);
      return inner.write(thread, write);
    },
    close: async () => {},
  };
  const memory = await opened(store, memoryOptions);
  const thread = await memory.createThread(options);
  return {
    thread,
    memory,
    store,
    seen,
    elsewhere: async (others) => (await opened(store, others)).getThread(thread.id),
  };
}

export const newThread = async (options) => (await watchedThread(options)).thread;

/** `request` with an empty history. */
export const bodyOf = (request) =>
  Object.fromEntries(Object.entries(request).map(([key, value]) => [key, value === historyOf(request) ? [] : value]));

export const contentsOf = async (thread, query) => (await thread.messages(query)).map(({ message }) => message.content);
export const seqsOf = async (thread, query) => (await thread.messages(query)).map(({ seq }) => seq);
