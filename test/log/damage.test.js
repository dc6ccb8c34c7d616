// Damage that leaves a record valid JSON of the right shape. The fuzzer's targets for stored records try the rest.
import { describe, expect, it } from "vitest";
import { listSnapshots } from "../../src/snapshots/index.ts";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { BRANCHES, putThreads, readSqliteFixture } from "../support/format-1.js";
import { asText } from "../support/mutate.js";
import { opened, user } from "../support/threads.js";

const HUGE = 2 ** 31;

/** A memory with `stored`, whose record `name` has been changed by `edit`. */
async function openDamaged(id, stored, name, edit) {
  const key = `${JSON.parse(stored.head).life}/${name}`;
  const value = JSON.parse(name === "head" ? stored.head : stored.records[key]);
  edit(value);
  const change = name === "head" ? { head: asText(value) } : { records: { ...stored.records, [key]: asText(value) } };
  return opened(await putThreads(openMemoryStore(), { [id]: { ...stored, ...change } }));
}

async function getTrip(name, edit) {
  const { trip } = await readSqliteFixture("format-2.db");
  return (await openDamaged("trip", trip, name, edit)).getThread("trip");
}

describe("a thread of format 2", () => {
  it.each([
    ["message", (thread) => thread.search("fares")],
    ["branch", (thread) => thread.branches()],
    ["child", (thread) => thread.search("fares")],
    ["snapshot", listSnapshots],
    ["digest", (thread) => thread.erase({ text: "fares" })],
  ])("is damaged if its head counts billions in the lane %s", async (lane, use) => {
    const thread = getTrip("head", ({ counts }) => Object.assign(counts, { [lane]: HUGE }));
    await expect(thread.then(use)).rejects.toMatchObject({ code: "store_damaged" });
  });

  it("is damaged if a path has more seqs than messages", async () => {
    const lengthen = ({ place }) => place.path.runs.push([100, HUGE]);
    await expect(getTrip("head", lengthen)).rejects.toMatchObject({ code: "store_damaged" });
    await expect((await getTrip("place/32", lengthen)).rewind(32)).rejects.toMatchObject({ code: "store_damaged" });
  });

  it("is damaged if a record is nested past the end of the stack", async () => {
    const inHead = getTrip("head", ({ settings }) => Object.assign(settings.metadata, { title: "<deep>" }));
    await expect(inHead).rejects.toMatchObject({ code: "store_damaged" });
    const thread = await getTrip("message/75", ({ message }) => Object.assign(message, { more: "<deep>" }));
    await expect(thread.context()).rejects.toMatchObject({ code: "store_damaged" });
  });

  it("says so, and can still be read, if its head has another revision than the store has", async () => {
    const thread = await getTrip("head", (head) => Object.assign(head, { revision: "other" }));
    await expect(thread.append(user("Hi"))).rejects.toThrow(/keeps rejecting writes.*head is damaged/);
    expect(await thread.messages()).toHaveLength(73);
  });
});

describe("a thread of format 1", () => {
  it.each([
    ["trip", "message"],
    ["trip", "rewind"],
    ["copy", "message"],
  ])("is damaged if the head of %s counts billions in the lane %s", async (id, lane) => {
    const edit = ({ counts }) => Object.assign(counts, { [lane]: HUGE });
    const memory = await openDamaged(id, BRANCHES.threads[id], "head", edit);
    await expect(memory.getThread(id)).rejects.toMatchObject({ code: "store_damaged" });
  });

  it("keeps its messages if the snapshot that it was imported from claims billions", async () => {
    const edit = (snapshot) => Object.assign(snapshot, { version: HUGE });
    const thread = await (await openDamaged("copy", BRANCHES.threads.copy, "snapshot/1", edit)).getThread("copy");
    expect(await thread.messages()).toHaveLength(BRANCHES.expected.copy.messages.length);
  });
});
