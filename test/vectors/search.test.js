import { describe, expect, it } from "vitest";
import { blocksIn, mention, recalledIn, smallTalk } from "../support/recalling.js";
import { user, watchedThread } from "../support/threads.js";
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

it("searches a project by meaning", async () => {
  const { thread, memory } = await openAs("memory:", standIn(), TEXTS);
  await thread.idle();
  expect(await memory.search("supper")).toMatchObject([{ thread: "t", seq: 3 }]);
});

describe("automatic recall", () => {
  async function askedWith(embedder) {
    const { thread, elsewhere } = await watchedThread({ budget: 3000 }, { embedder });
    await thread.append([...smallTalk(4), ...mention("We will take the sedan."), ...smallTalk(60, 4)]);
    await thread.idle();
    return { thread, elsewhere };
  }

  it("brings back what is asked about in other words, and a process with no embedder sends the same", async () => {
    const { thread, elsewhere } = await askedWith(standIn());
    await thread.append(user("Which automobile?"));
    const context = await thread.context();
    expect(recalledIn(context.report)[0]).toMatchObject({ handle: "#10" });
    expect(blocksIn(context.request)[0]).toContain("sedan");
    expect(await (await elsewhere()).context()).toEqual(context);
  });

  it("goes by words while the embedder hangs", async () => {
    const embedder = standIn();
    const { thread } = await askedWith(embedder);
    embedder.answer = () => new Promise(() => {});
    await thread.append(user("Which sedan?"));
    expect(blocksIn((await thread.context()).request)[0]).toContain("sedan");
  });
});
