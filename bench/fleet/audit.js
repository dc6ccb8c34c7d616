import { openMemory } from "../../dist/index.js";

const AT_ONCE = 8;

/** Runs `work` on each item, `atOnce` at a time and in order. */
export async function forEachFew(items, atOnce, work) {
  const queue = items.entries();
  const drain = async () => {
    for (const [at, item] of queue) await work(item, at);
  };
  await Promise.all(Array.from({ length: atOnce }, drain));
}

const identify = ({ role, content, tool_calls }) => JSON.stringify([role, content, tool_calls?.[0].id]);

/**
 * A client's next request brings back what the store has lost, so it is not enough that a message is there. It must have
 * been stored before the first 200 for a request that held it.
 */
async function auditThread(thread, { messages, acknowledged }) {
  const stored = (await thread?.messages()) ?? [];
  const isKept = (message, at) =>
    stored[at] &&
    identify(stored[at].message) === identify(message) &&
    stored[at].at <= acknowledged.find(({ count }) => count > at).time;
  const sent = messages.slice(0, acknowledged.at(-1).count);
  // Seqs are never reused, so a copy on any branch raises the highest.
  const tips = ((await thread?.branches()) ?? []).map(({ tip }) => tip);
  return {
    acknowledged: sent.length,
    lost: sent.filter((message, at) => !isKept(message, at)).length,
    doubled: Math.max(...tips, messages.length) - messages.length,
  };
}

/** Compares what a new `Memory` finds in the store with what the clients were told. */
export async function audit(url, conversations) {
  const memory = await openMemory(url);
  try {
    const ids = new Map();
    let cursor;
    do {
      const page = await memory.listThreads({ limit: 500, cursor });
      for (const { id } of page.threads) ids.set(id.split("@")[0], id);
      cursor = page.cursor;
    } while (cursor);
    const totals = { acknowledged: 0, lost: 0, doubled: 0 };
    await forEachFew(conversations, AT_ONCE, async (conversation) => {
      const thread = ids.has(conversation.id) ? await memory.getThread(ids.get(conversation.id)) : undefined;
      for (const [name, count] of Object.entries(await auditThread(thread, conversation))) totals[name] += count;
    });
    return totals;
  } finally {
    await memory.close();
  }
}
