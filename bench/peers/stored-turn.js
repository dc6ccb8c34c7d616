// One store's process: the time of each turn, an append and a read of the context, in a thread that is already long.
import { join } from "node:path";
import { time } from "../measure.js";
import { scratchFolder } from "../scratch-folder.js";
import { conversation } from "../workload.js";
import { exchangesOf } from "./chat.js";
import { answer } from "./child.js";
import { toMastraMessage } from "./mastra-message.js";

const WARM_UP_TURNS = 100;
/** At 32,000 tokens, enough for about ten compactions. */
const TIMED_MESSAGES = 600;

/** The most that `@libsql/client` opens by default. */
const MASTRA_CONNECTIONS = 20;

/** Each returns `write`, which puts an exchange in the store's own terms and is not timed, and `turn`, which is. */
const STORES = {
  async threadfold(path, { budget }) {
    const { openMemory } = await import("../../dist/index.js");
    const thread = await (await openMemory(`sqlite:${path}`)).createThread({ budget });
    return {
      write: (exchange) => exchange,
      async turn(messages) {
        await thread.append(messages);
        return (await thread.context()).request.messages;
      },
    };
  },

  // https://mastra.ai/docs/memory/message-history
  async mastra(path, { lastMessages, synchronous }) {
    const [{ Memory }, { LibSQLStore }] = await Promise.all([import("@mastra/memory"), import("@mastra/libsql")]);
    const storage = new LibSQLStore({ id: "bench", url: `file:${path}` });
    const memory = new Memory({ storage, ...(lastMessages && { options: { lastMessages } }) });
    await memory.createThread({ threadId: "thread", resourceId: "user" });
    // It asks for NORMAL, and has no option for that. Each connection in its pool has a setting of its own.
    const onEach = (sql) => Promise.all(Array.from({ length: MASTRA_CONNECTIONS }, () => storage.client.execute(sql)));
    await onEach(`PRAGMA synchronous = ${synchronous}`);
    return {
      write: (exchange, position) => [toMastraMessage(exchange, position)],
      async turn(messages) {
        await memory.saveMessages({ messages });
        // Its own agents do not ask for the total either, which would count the thread's rows.
        return (await memory.recall({ threadId: "thread", includeTotal: false })).messages;
      },
    };
  },
};

answer(async ({ store, length, ...options }) => {
  const folder = scratchFolder();
  const { write, turn } = await STORES[store](join(folder, "threads.db"), options);
  const written = exchangesOf(conversation(length + TIMED_MESSAGES)).map(write);
  const start = exchangesOf(conversation(length)).length;
  await turn(written.slice(0, start - WARM_UP_TURNS).flat());
  let read;
  for (const messages of written.slice(start - WARM_UP_TURNS, start)) read = await turn(messages);
  const times = [];
  for (const messages of written.slice(start)) times.push(await time(() => turn(messages)));
  return { times, messagesRead: read.length };
});
