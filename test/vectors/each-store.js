import { expect, it } from "vitest";
import { Erasure } from "../../src/log/erasure.ts";
import { readHead } from "../../src/log/heads.ts";
import { Log } from "../../src/log/log.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { user } from "../support/threads.js";
import { holdCall, openAs, openReader, standIn, TEXTS } from "./stand-in.js";

/** Leaves the store as a process does that is killed straight after an erasure's own write. */
export async function eraseAndDie(source, text) {
  const store = await openStore(source);
  const head = await readHead(store, "t");
  const log = new Log(store, head);
  const erasure = new Erasure(log, head, { text });
  await erasure.catchUp(head);
  await log.commit((draft) => erasure.addTo(draft));
  await store.close();
}

/** What must hold wherever vectors are kept. `store.source` is empty at the start of each test. */
export function testVectorsIn(store) {
  async function embedded(texts = TEXTS) {
    const embedder = standIn();
    const opened = await openAs(store.source, embedder, texts);
    await opened.thread.idle();
    return { ...opened, embedder, reader: await openReader(store.source) };
  }

  it("finds a message by its meaning, and a new process embeds none again", async () => {
    const { embedder, reader, failures } = await embedded();
    const later = standIn();
    const { thread } = await openAs(store.source, later, ["A cello played."]);
    expect(await reader.find("hound")).toEqual([1]);
    await thread.idle();
    expect([embedder.saw(), later.saw()]).toEqual([TEXTS, []]);
    expect(await reader.find("melody")).toEqual([5]);
    expect([...failures, ...reader.failures]).toEqual([]);
  });

  it("measures closeness from the average of a long thread, and returns the best first", async () => {
    const texts = Array.from({ length: 300 }, (_, at) => `Note ${at}.`);
    const { reader, embedder } = await embedded(texts.with(69, "A puppy in a sedan.").with(279, "A puppy."));
    expect(await reader.nearest("hound")).toEqual([
      { seq: 280, closeness: expect.closeTo(1, 3) },
      { seq: 70, closeness: expect.closeTo(0.67, 2) },
    ]);
    expect(await reader.find("hound", { limit: 1 })).toEqual([280]);
    expect(Math.max(...embedder.calls.map(({ length }) => length))).toBe(31);
  });

  it("finds only what is on the branch", async () => {
    const { thread, reader } = await embedded();
    await thread.rewind(1, { append: user("A new sedan.") });
    await thread.idle();
    expect([await reader.find("automobile"), await reader.find("storm"), await reader.find("hound")]).toEqual([
      [5],
      [],
      [1],
    ]);
  });

  it("embeds what was written without an embedder, and changes no version, order or expiry", async () => {
    const { memory, thread } = await openAs(store.source);
    await thread.update({ ttlSeconds: 3600 });
    await thread.append(TEXTS.map(user));
    await memory.createThread();
    const before = [await thread.info(), await memory.listThreads()];
    await (await openAs(store.source, standIn())).thread.idle();
    expect(await (await openReader(store.source)).find("supper")).toEqual([3]);
    expect([await thread.info(), await memory.listThreads()]).toEqual(before);
  });

  it("never compares the vectors of two models of one size, and embeds the thread again", async () => {
    const { reader } = await embedded();
    const [other, otherReader] = [standIn({ shift: 1 }), await openReader(store.source, standIn({ shift: 1 }))];
    expect([await reader.find("automobile"), await otherReader.find("automobile")]).toEqual([[2], []]);
    await (await openAs(store.source, other)).thread.idle();
    expect(other.saw()).toEqual(TEXTS);
    expect([await reader.find("automobile"), await otherReader.find("automobile")]).toEqual([[], [2]]);
  });

  it("erases the vectors of the changed messages alone, and embeds what is left of them", async () => {
    const { thread, embedder, reader } = await embedded(TEXTS.with(1, "The sedan has a cello."));
    expect(await reader.find("automobile")).toEqual([2]);
    embedder.calls.length = 0;
    await thread.erase({ text: "sedan" });
    await thread.erase("#3");
    await thread.idle();
    expect(new Set(embedder.calls.flat())).toEqual(new Set(["The [erased] has a cello."]));
    const found = await Promise.all(
      ["hound", "automobile", "melody", "supper", "storm"].map((one) => reader.find(one)),
    );
    expect(found).toEqual([[1], [], [2], [], [4]]);
  });

  it("erases vectors from a process that has no embedder", async () => {
    const { reader } = await embedded();
    await (await openAs(store.source)).thread.erase({ text: "sedan" });
    expect(await reader.stored()).toEqual([1, 3, 4]);
    expect([await reader.find("automobile"), await reader.find("storm")]).toEqual([[], [4]]);
  });

  it("searches no vector after an erasure that was killed, and removes them when it is run again", async () => {
    const { reader } = await embedded();
    await eraseAndDie(store.source, "sedan");
    expect([await reader.stored(), await reader.find("automobile")]).toEqual([[1, 2, 3, 4], []]);
    expect(await (await openAs(store.source)).thread.erase({ text: "sedan" })).toMatchObject({ messageCount: 0 });
    expect([await reader.stored(), await reader.find("storm")]).toEqual([[1, 3, 4], [4]]);
  });

  it("does not store an embedding that was in flight while another process erased its message", async () => {
    const embedder = standIn();
    const held = holdCall(embedder, TEXTS[1]);
    const { thread } = await openAs(store.source, embedder, TEXTS);
    await held.reached;
    await (await openAs(store.source)).thread.erase("#2");
    held.release();
    await thread.idle();
    expect(await (await openReader(store.source)).stored()).toEqual([1, 3, 4]);
  });

  it("does not store an embedding that was in flight while its thread was deleted and its id used again", async () => {
    const embedder = standIn();
    const held = holdCall(embedder, TEXTS[1]);
    const { thread, failures } = await openAs(store.source, embedder, TEXTS);
    await held.reached;
    const { memory } = await openAs(store.source);
    await memory.delete({ thread: "t" });
    await openAs(store.source, undefined, TEXTS);
    held.release();
    await thread.idle();
    expect(await store.dump()).not.toContain("vector/");
    expect(failures).toEqual([]);
  });
}
