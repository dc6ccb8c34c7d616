import { describe, expect, it } from "vitest";
import { failure } from "../support/fitting.js";
import { smallTalk } from "../support/recalling.js";
import { call } from "../support/speak.js";
import { lines } from "../support/texts.js";
import { chat, newThread, opened, reply, user } from "../support/threads.js";

async function threadOf(messages, options) {
  const thread = await newThread();
  await thread.append(messages, options);
  return thread;
}

const seqsFor = async (thread, ...search) => (await thread.search(...search)).map(({ seq }) => seq);

describe("search", () => {
  it.each([
    ["Ich habe zwei Rechnungen bekommen.", "Rechnung"],
    ["Wir wohnen in der Hauptstraße.", "HAUPTSTRASSE"],
    ["Wir wohnen in der Hauptstraße.", "Straße"],
    ["Die Häuser sind alt.", "Haus"],
    ["From Łódź to Tromsø.", "lodz"],
    ["Я отправил документы вчера.", "документов"],
    ["ذهبتُ إلى المكتبةِ أمس", "بمكتبه"],
    ["Kitaplarımızı masaya koyduk.", "kitap"],
    ["Μιλήσαμε για τους λογαριασμούς.", "λογαριασμός"],
    ["मैंने किताबें खरीदीं।", "किताब"],
    ["어제 학교에서 만났어요", "학교"],
    ["ฉันชอบกินข้าวผัดมาก", "ข้าวผัด"],
    ["Tôi muốn đặt bàn ăn tối.".normalize("NFD"), "bàn ăn"],
  ])("finds %s by %s", async (text, query) => {
    expect((await seqsFor(await threadOf([...smallTalk(3), user(text), ...smallTalk(3)]), query))[0]).toBe(7);
  });

  it.each([
    ["on one line", (base64) => base64.repeat(2000)],
    ["wrapped", (base64) => base64.replace(/.{64}/g, "$&\r\n")],
  ])("finds nothing in a file of base64 %s, but finds the text around it", async (_, write) => {
    const thread = await threadOf([user(`The permit: ${write("QmVy+gull+Z2Vu/w".repeat(200))} (signed)`)]);
    expect(await seqsFor(thread, "gull")).toEqual([]);
    expect([await seqsFor(thread, "permit"), await seqsFor(thread, "signed")]).toEqual([[1], [1]]);
  });

  it("does not take a long list of words or hashes for base64", async () => {
    const hash = (at) => at.toString(16).padStart(64, "e");
    const thread = await threadOf([user(`C++\n${lines(900, (at) => `lang${at}`)}`), user(`1+1: ${lines(90, hash)}`)]);
    expect([(await seqsFor(thread, "lang450"))[0], (await seqsFor(thread, hash(45)))[0]]).toEqual([1, 2]);
  });

  it("tells Vietnamese words apart by their accents and their neighbours", async () => {
    const texts = ["Học sinh đến sớm.", "Sinh học rất thú vị.", "Bạn tôi bán bàn."];
    const thread = await threadOf(texts.flatMap((text) => [user(text), ...smallTalk(3)]));
    expect([(await seqsFor(thread, "học sinh"))[0], (await seqsFor(thread, "sinh học"))[0]]).toEqual([1, 8]);
  });

  it.each(['"lock', "lock* OR NEAR(", "text:lock", "lock & !(| <-> :*", "lock'; --", "lock\0\ud800"])(
    "takes %j as words",
    async (query) => {
      expect(await seqsFor(await threadOf(user("We keep the lock.")), query)).toEqual([1]);
    },
  );

  it("puts a decision above the copies of a file that mention it, and lists those once", async () => {
    const file = lines(30, (at) =>
      at === 12 ? "// the aardvark lock guards the aardvark queue" : `const value${at} = ${at};`,
    );
    const reads = [1, 2, 3, 4].map((at) =>
      call(
        "read",
        { path: "queue.ts" },
        `${file.replace(/^/gm, (_, offset) => `${offset + at}\t`)}\n// revision ${at}`,
      ),
    );
    const thread = await threadOf(
      chat([{ user: "We decided to keep the aardvark lock, whatever it costs." }, ...reads]),
    );
    const hits = await thread.search("aardvark lock queue");
    expect(hits[0].seq).toBe(1);
    expect(hits.filter(({ role }) => role === "tool")).toHaveLength(1);
  });

  it("puts an output that has all of the words above a message that has some", async () => {
    const log = `${lines(40, (at) => `GET /orders/${at} 200`)}\nrollout finished: deploy 7f3a`;
    const thread = await threadOf(
      chat([
        { user: "Which deploy caused it?" },
        call("read", {}, log),
        ...[1, 2].map((at) => call("read", {}, `ok ${at}`)),
      ]),
    );
    expect((await seqsFor(thread, "rollout deploy"))[0]).toBe(3);
  });

  it("gives each hit's role and time, and filters by them before the limit", async () => {
    const days = Array.from({ length: 1500 }, (_, at) => new Date(Date.UTC(2020, 0, at + 1)));
    const thread = await threadOf(
      days.map((_, at) => (at % 2 ? reply : user)(`Invoice ${at}`)),
      { at: days },
    );
    expect(await thread.search("invoice", { before: days[2], roles: ["assistant"], limit: 1 })).toEqual([
      { seq: 2, handle: "#2", role: "assistant", at: days[1], excerpt: "Invoice 1", score: expect.any(Number) },
    ]);
    expect((await seqsFor(thread, "invoice", { after: days[10], before: days[13].toISOString() })).sort()).toEqual([
      12, 13,
    ]);
  });

  it("finds a system prompt as its branch has it now", async () => {
    const thread = await newThread({ budget: 8000 });
    for (const content of ["You sell aardvarks.", "You sell quokkas."])
      await thread.fit([{ role: "system", content }, user("Hi")]);
    expect([await seqsFor(thread, "aardvarks"), await seqsFor(thread, "quokkas")]).toEqual([[], [1]]);
  });

  it.each([{ after: "soon" }, { roles: ["robot"] }, { abandoned: 1 }, { project: "a" }])(
    "refuses %j",
    async (options) => {
      expect((await failure((await newThread()).search("a", options))).code).toBe("invalid_config");
    },
  );
});

describe("the search of a project", () => {
  async function ledger() {
    const memory = await opened();
    const add = async (id, project, text, at) =>
      (await memory.createThread({ id, project })).append(user(text), { at });
    await add("monday", "ledger", "We kept the aardvark lock.", "2026-04-06");
    await add("tuesday", "ledger", "The aardvark is asleep.", "2026-04-07");
    await add("other", undefined, "An aardvark lock of my own.");
    return memory;
  }
  const threadsFor = async (memory, options) =>
    (await memory.search("aardvark lock", options)).map(({ thread }) => thread);

  it("ranks the messages of all its threads, and of no other project's", async () => {
    const memory = await ledger();
    expect(await memory.search("lock", { project: "ledger" })).toEqual([
      {
        thread: "monday",
        seq: 1,
        handle: "#1",
        role: "user",
        at: new Date("2026-04-06"),
        excerpt: "We kept the aardvark lock.",
        score: expect.any(Number),
      },
    ]);
    expect(await threadsFor(memory, { project: "ledger" })).toEqual(["monday", "tuesday"]);
    expect(await threadsFor(memory, { project: "ledger", after: "2026-04-06T12:00Z" })).toEqual(["tuesday"]);
    expect([await threadsFor(memory), await threadsFor(memory, { project: "none" })]).toEqual([["other"], []]);
  });

  it("follows edits, erasure and deletion", async () => {
    const memory = await ledger();
    await (await memory.getThread("tuesday")).rewind(0);
    expect(await threadsFor(memory, { project: "ledger" })).toEqual(["monday"]);
    await (await memory.getThread("monday")).erase("#1");
    expect(await threadsFor(memory, { project: "ledger", abandoned: true })).toEqual(["tuesday"]);
    await memory.delete({ thread: "tuesday" });
    expect(await threadsFor(memory, { project: "ledger", abandoned: true })).toEqual([]);
  });

  it("reaches the oldest of many threads", async () => {
    const memory = await ledger();
    for (let made = 0; made < 420; made++)
      await (await memory.createThread({ project: "ledger" })).append(user("Hello."));
    expect(await threadsFor(memory, { project: "ledger" })).toEqual(["monday", "tuesday"]);
  });
});
