import { expect, it } from "vitest";
import { user, watchedThread } from "../support/threads.js";

it.each([
  { cacheMegabytes: 1, readsAgain: true },
  { cacheMegabytes: 20, readsAgain: false },
])("with cacheMegabytes of $cacheMegabytes, gives the same request after other threads", async (one) => {
  const { thread, memory, seen } = await watchedThread({ budget: 100_000 }, { cacheMegabytes: one.cacheMegabytes });
  await thread.append(user("Where is order 7731?"));
  const first = await thread.context();
  for (let at = 0; at < 10; at++) {
    const other = await memory.createThread({ budget: 100_000 });
    await other.append(user("A long report. ".repeat(10_000)));
    await other.context();
  }
  seen.names.length = 0;
  expect(await thread.context()).toEqual(first);
  expect(seen.names.some((name) => name.includes("/message/"))).toBe(one.readsAgain);
});
