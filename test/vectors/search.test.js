import { expect, it } from "vitest";
import { openAs, standIn, TEXTS } from "./stand-in.js";

it("finds a message that shares no word with the query", async () => {
  const { thread } = await openAs("memory:", standIn(), TEXTS);
  await thread.idle();
  expect(await thread.search("automobile")).toMatchObject([{ seq: 2, excerpt: TEXTS[1] }]);
});

it("answers by words when the embedder fails, and tells onEvent", async () => {
  const embedder = standIn();
  const { thread, failures } = await openAs("memory:", embedder, TEXTS);
  await thread.idle();
  embedder.answer = () => Promise.reject(new Error("down"));
  expect((await thread.search("sedan"))[0]).toMatchObject({ seq: 2 });
  expect(failures).toMatchObject([{ code: "embedding_failed" }]);
});
