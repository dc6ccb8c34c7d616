// fixtures/format-2.db is a SQLite store of format 2, and snapshot-2.json is an export of its snapshot "booked".
// format-2.json is what they returned when they were written. Never regenerate them: they are what users have on disk.
// The thread "trip" has a pin (#1), an erasure (#3), a large output (#7), an abandoned branch (#31-32), a summary, eleven
// compactions, a search index and a child thread.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { inspect, requestAt } from "../../src/insight/index.ts";
import { exportSnapshot, importSnapshot, listSnapshots, restoreSnapshot } from "../../src/snapshots/index.ts";
import { file } from "../support/command.js";
import { asJson } from "../support/format-1.js";
import { chatter, digestIn } from "../support/texts.js";
import { chat, opened, seqsOf, user } from "../support/threads.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));
const expected = JSON.parse(fixture("format-2.json"));
const SUMMARY = "- Booking QX7731. The fare for TP1350 is missing. Days 1 to 9 are booked.";

const openCopy = () => opened(`sqlite:${file("copy.db", fixture("format-2.db"))}`);
const openTrip = async () => (await openCopy()).getThread("trip");

/** Compared as text, because a provider's prompt cache depends on the order of keys too. */
async function expectRequest(thread, request) {
  expect(JSON.stringify((await thread.context()).request)).toBe(JSON.stringify(request));
}

async function expectToCarryOn(thread) {
  await thread.append(chat(chatter(12)), { format: "openai-chat" });
  const { request } = await thread.context();
  expect(digestIn(request)).toContain(SUMMARY);
  expect(digestIn(request)).not.toBe(digestIn(expected.request));
  expect(request.messages).toContainEqual(expected.messages[0].message);
}

describe("a store of format 2", () => {
  it("returns the same messages, branches, compactions and request", async () => {
    const thread = await openTrip();
    await expectRequest(thread, expected.request);
    expect(asJson(await thread.info())).toEqual(expected.info);
    expect(asJson(await thread.messages())).toEqual(expected.messages);
    expect(asJson(await thread.branches())).toEqual(expected.branches);
    expect(asJson((await inspect(thread)).compactions)).toMatchObject(expected.compactions);
    expect(await thread.messages({ isSummary: true })).toMatchObject([{ message: user(SUMMARY) }]);
  });

  it("recalls and searches what was folded, abandoned or erased", async () => {
    const thread = await openTrip();
    expect((await thread.recall("#3")).text).toBe("The door code is [erased], by the way.");
    expect((await thread.recall("#32")).text).toBe("An abandoned reply.");
    expect((await thread.search("TP1350"))[0]).toMatchObject({ seq: 7 });
    expect((await thread.search("lighthouse"))[0]).toMatchObject({ thread: "photos", seq: 1 });
    await thread.rewind(32);
    expect((await seqsOf(thread)).slice(-3)).toEqual([30, 31, 32]);
  });

  it("keeps idempotency keys, values and binary content", async () => {
    const memory = await openCopy();
    const [trip, photos] = [await memory.getThread("trip"), await memory.getThread("photos")];
    expect(await trip.append(user("again"), { key: "first" })).toEqual({ seq: 1, version: 1 });
    expect(await memory.values("ana").list()).toEqual([{ key: "currency", value: { code: "EUR" } }]);
    expect((await photos.messages())[0].message.content).toStrictEqual([
      { type: "text", text: "The lighthouse. nul \0 half \ud83d" },
      { type: "image", image: Uint8Array.of(1, 2, 3) },
      { type: "image", image: new URL("https://example.com/a.png") },
    ]);
  });

  it("recognises a resent history, even one that still has the erased text", async () => {
    const thread = await openTrip();
    const history = JSON.stringify(expected.messages.map(({ message }) => message));
    for (const resent of [history, history.replace("[erased]", "swordfish42")]) {
      await thread.fit({ ...expected.request, messages: JSON.parse(resent) });
      expect(asJson(await thread.messages())).toEqual(expected.messages);
      expect(await thread.branches()).toHaveLength(2);
    }
  });

  it("rebuilds an earlier request, and restores and exports its snapshot", async () => {
    const thread = await openTrip();
    const reply = expected.snapshotSeqs.at(-1) + 1;
    expect((await requestAt(thread, reply)).request).toEqual(expected.snapshotRequest);
    expect(asJson(await listSnapshots(thread))).toEqual(expected.snapshots);
    const exported = JSON.parse(await exportSnapshot(thread, "booked"));
    expect(exported.messages).toEqual(JSON.parse(fixture("snapshot-2.json")).messages);
    await restoreSnapshot(thread, "booked");
    await expectRequest(thread, expected.snapshotRequest);
  });

  it("takes new messages and compacts them", async () => {
    await expectToCarryOn(await openTrip());
  });
});

it("imports a snapshot of version 2 whole, and carries on from it", async () => {
  const thread = await importSnapshot(await opened("memory:"), fixture("snapshot-2.json").toString());
  await expectRequest(thread, expected.snapshotRequest);
  expect(asJson(await thread.messages())).toEqual(expected.messages.slice(0, expected.snapshotSeqs.length));
  await expectToCarryOn(thread);
});
