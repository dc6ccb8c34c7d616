import { describe, expect, it } from "vitest";
import { countTokens, fit } from "../../src/index.ts";
import { requestAt } from "../../src/insight/index.ts";
import { accepted } from "../support/provider.js";
import { digestIn, lines, prose, textIn } from "../support/texts.js";
import { reply, user, watchedThread } from "../support/threads.js";

const OPTIONS = { budget: 8000, policy: { recall: false } };

function call(id, name, input, output) {
  const tool_calls = [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }];
  return [
    { role: "assistant", content: null, tool_calls },
    { role: "tool", tool_call_id: id, content: output },
  ];
}

/** Tasks of 50 messages each, nearly all of them searches. */
const work = (from, to) =>
  Array.from({ length: to - from }, (_, at) => from + at).flatMap((task) => [
    user(`Look into report ${task}.`),
    ...Array.from({ length: 24 }, (_, step) =>
      call(
        `call_${task}_${step}`,
        "grep",
        { pattern: `case ${step}` },
        lines(3, (line) => `${task}:${line}: ${prose(10, task + step)}`),
      ),
    ).flat(),
    reply("Nothing there."),
  ]);

const HISTORY = [
  { role: "system", content: "You maintain a ferry timetable." },
  user("Never change the winter timetable without asking me."),
  reply("Understood."),
  user("Always write departure times in the 24-hour format."),
  ...call("write", "write_file", { path: "data/piers.csv", content: "north,south" }, "Written."),
  ...call("commit", "bash", { command: 'git commit -m "Add piers"' }, "[main 4be19c0] Add piers"),
  reply("I kept the piers in a CSV file, because the harbour office edits them in a spreadsheet."),
  ...work(0, 50),
  { role: "developer", content: "Prices are in kroner." },
  user("Actually, write departure times in the 12-hour format instead."),
  reply("I will."),
  ...work(50, 104),
  user("What is next?"),
];

async function imported(options) {
  const watched = await watchedThread({ ...OPTIONS, ...options });
  await watched.thread.append(HISTORY);
  return watched;
}

describe("the first context of a long import", () => {
  it("makes few compactions, and still has the instructions, decisions, actions and files of its start", async () => {
    const { thread, elsewhere } = await imported();
    const { request, report } = await thread.context();
    expect(report.compactions).toBeLessThan(20);
    expect(await accepted("openai-chat", request)).toBe(true);
    expect((await countTokens(request)).total).toBeLessThanOrEqual(OPTIONS.budget);
    expect(request.messages).toContainEqual({ role: "developer", content: "Prices are in kroner." });
    for (const kept of ["Never change the winter", "12-hour format", "harbour office", "4be19c0", "#5 data/piers.csv"])
      expect(digestIn(request)).toContain(kept);
    expect(report.tokensBefore / (await countTokens(HISTORY)).total).toBeCloseTo(1, 1);
    expect((await (await elsewhere()).context()).request).toEqual(request);
  });

  it("keeps a pinned message whole, and records nothing if the pins cannot fit", async () => {
    const { thread } = await imported({ policy: { recall: false, pinned: [1500] } });
    expect((await thread.context()).request.messages).toContainEqual(HISTORY[1499]);

    const pinned = Array.from({ length: 600 }, (_, at) => 100 + at);
    const { thread: crowded, seen } = await imported({ policy: { recall: false, pinned } });
    await expect(crowded.context()).rejects.toMatchObject({ code: "cannot_fit" });
    expect(seen.writes.flatMap(({ records }) => [...records.keys()]).join()).not.toContain("checkpoint/");
  });

  it("can be rewound into, and can show a request from the part that was skimmed", async () => {
    const { thread } = await imported();
    await thread.context();
    const seq = HISTORY.findIndex(({ content }) => content === "Look into report 45.") + 1;
    const past = await requestAt(thread, seq + 1);
    await thread.rewind(seq);
    const { request } = await thread.context();
    expect(request.messages.at(-1)).toEqual(HISTORY[seq - 1]);
    expect(digestIn(request)).toContain("24-hour format");
    expect(textIn(request)).not.toContain("12-hour format");
    expect(past.request).toEqual(request);
  });

  it("loses what is erased from the part that was skimmed, and keeps the rest", async () => {
    const { thread } = await imported();
    await thread.context();
    await thread.erase({ text: "winter timetable" });
    const digest = digestIn((await thread.context()).request);
    expect(digest).not.toContain("winter timetable");
    expect(digest).toContain("12-hour format");
  });

  it("is the same as fit's below 5,000 messages", async () => {
    const messages = [...HISTORY.slice(0, 1009), user("What is next?")];
    const { thread } = await watchedThread(OPTIONS);
    await thread.append(messages);
    expect((await thread.context()).request).toEqual((await fit({ messages }, OPTIONS)).request);
  });
});
