import { describe, expect, it } from "vitest";
import { countTokens, fit, recallTool } from "../../src/index.ts";
import { failure } from "../support/fitting.js";
import { call } from "../support/speak.js";
import { chatter, digestIn, lines, png, prose } from "../support/texts.js";
import { chat, newThread, reply, user, watchedThread } from "../support/threads.js";

const LOG = lines(1500, (at) => `INFO step_${at} finished 😀`);

async function threadOf(messages, options) {
  const thread = await newThread(options);
  await thread.append(messages);
  return thread;
}

describe("search", () => {
  const sample = () =>
    threadOf(
      chat([
        ...chatter(2),
        { user: "My daughter is running the Zürich marathon" },
        ...chatter(2),
        call(
          "read",
          { path: "src/billing/refundPolicy.ts", line: 48_151 },
          `${prose(400)} order_id=ORD-7731-QX ${prose(400)}`,
        ),
        ...chatter(2),
        { user: "東京駅で会いましょう" },
        call("read", { path: "src/billing/invoice.ts" }, "ORD-9000-QX"),
      ]),
    );

  it.each([
    ["who runs marathons?", 5],
    ["zurich", 5],
    ["src/billing/refundPolicy.ts", 10],
    ["refundPolicy.ts", 10],
    ["refund policy", 10],
    ["48151", 10],
    ["ORD-7731-QX", 11],
    ["7731", 11],
    ["東京", 16],
  ])("puts the right message first for %s", async (query, seq) => {
    expect((await (await sample()).search(query))[0]).toMatchObject({ seq, handle: `#${seq}` });
  });

  it("quotes the place that matched, and gives the messages beside it a share", async () => {
    const hits = await (await sample()).search("7731", { limit: 3 });
    expect(hits[0].excerpt).toMatch(/^….{0,70}ORD-7731-QX.*…$/);
    expect(hits.map(({ seq, score }) => [seq, (score / hits[0].score).toFixed(1)])).toEqual([
      [11, "1.0"],
      [12, expect.stringMatching(/^0/)],
    ]);
    const scores = (await (await sample()).search("marathon")).map(({ seq, score }) => [seq, score]);
    expect(scores.map(([seq, score]) => [seq, (score / scores[0][1]).toFixed(2)])).toEqual([
      [5, "1.00"],
      [6, "0.50"],
      [7, "0.30"],
      [3, "0.25"],
      [4, "0.20"],
    ]);
  });

  it.each(["", "the of and", "*?(", "xylophone"])("finds nothing for %j", async (query) => {
    expect(await (await sample()).search(query)).toEqual([]);
  });

  it("catches up with what another process appended", async () => {
    const { thread, elsewhere } = await watchedThread();
    expect(await thread.search("quokka")).toEqual([]);
    await (await elsewhere()).append(user("A quokka"));
    expect(await thread.search("quokka")).toMatchObject([{ seq: 1 }]);
  });
});

describe("recall", () => {
  it("gives a message, a part or a range, and the files in it", async () => {
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png(9, 9)}` } };
    const thread = await threadOf([
      user([{ type: "text", text: "Look" }, image]),
      ...chat([call("zoom", { by: 2 }, LOG)]),
    ]);
    expect(await thread.recall("#3")).toEqual({ text: LOG });
    expect(await thread.recall("1.1")).toEqual({ text: "Look" });
    expect(await thread.recall("#1-2")).toEqual({
      text: '[#1 user]\n[#1.1 text]\nLook\n[#1.2 file]\n[image, image/png]\n\n[#2 assistant]\nzoom({"by":2})',
      files: [{ kind: "image", mediaType: "image/png", data: png(9, 9) }],
    });
  });

  it.each(["#3", "#1-43"])("gives %s in pages that fit and add up to the whole", async (handle) => {
    const thread = await threadOf(chat([{ user: "Go" }, call("run", {}, `${"😀".repeat(900)}${LOG}`), ...chatter(20)]));
    let whole = "";
    for (let offset = 0; offset !== undefined; ) {
      const page = await thread.recall(handle, { offset, maxTokens: 700 });
      expect((await countTokens([user(page.text)])).user).toBeLessThanOrEqual(704);
      expect(page.text.isWellFormed()).toBe(true);
      [whole, offset] = [whole + page.text, page.nextOffset];
    }
    expect(whole).toBe((await thread.recall(handle)).text);
  });

  it.each([
    ["#0", "invalid_input"],
    ["#2-1", "invalid_input"],
    ["the first", "invalid_input"],
    ["#3", "not_found"],
    ["#1.2", "not_found"],
    ["#1-999999999999", "not_found"],
  ])("refuses %s as %s", async (handle, code) => {
    expect(await failure((await threadOf([user("a"), reply("b")])).recall(handle))).toMatchObject({ code });
  });
});

describe("the recall tool", () => {
  const declared = ({ name, description, parameters }) => ({
    tools: [{ type: "function", function: { name, description, parameters } }],
  });

  it.each([{}, { maxToolOutputTokens: 300 }])(
    "reads a clipped output in pages that are never clipped in their turn, under %j",
    async (policy) => {
      const output = LOG.slice(0, LOG.indexOf("INFO step_600"));
      const thread = await threadOf(chat([{ user: "Go" }, call("run", { command: "make" }, output)]), {
        budget: 3000,
        policy,
      });
      const tool = recallTool(thread);
      expect((await thread.context({ body: declared(tool) })).request.messages.at(-1).content).toContain(
        "clipped from #3",
      );
      let whole = "";
      for (let offset = 0; offset !== undefined; ) {
        const input = { handle: "#3", offset };
        const answer = await tool.run(JSON.stringify(input));
        await thread.append(chat([call(tool.name, input, answer)]));
        expect((await thread.context()).request.messages.at(-1).content).toBe(answer);
        const [, text, next] = /^.*\n([\s\S]*?)(?:\n\[More follows.* (\d+)\.\])?$/.exec(answer);
        [whole, offset] = [whole + text, next];
      }
      expect(whole).toBe(output);
    },
  );

  it("searches, and does not find its own searches", async () => {
    const thread = await threadOf([user("My booking is QX7731")]);
    const tool = recallTool(thread);
    const answer = await tool.run({ query: "booking", handle: null, offset: null });
    expect(answer).toMatch(/\n#1 user on \d{4}-\d\d-\d\d: My booking is QX7731/);
    await thread.append(chat([call(tool.name, { query: "booking" }, answer)]));
    expect(await tool.run({ query: "booking" })).toBe(answer);
  });

  it.each([
    [{ handle: "#99" }, "Its handles run from #1 to #1"],
    [{ handle: "message one" }, "Write #42"],
    [{ handle: 1, offset: 500 }, "Start again from 0"],
    [{ handle: "#1", offset: "later" }, "offset must be"],
    [{ query: "xylophone" }, "Nothing matches"],
    ["{not json", "Give a query"],
    [undefined, "Give a query"],
  ])("answers %j in text", async (input, words) => {
    expect(await recallTool(await threadOf([user("Hi")])).run(input)).toContain(words);
  });

  it("refuses a thread that was not awaited", () => {
    expect(() => recallTool(Promise.resolve())).toThrow("await it first");
  });

  it("throws when the thread has gone, which the model cannot mend", async () => {
    const { thread, memory } = await watchedThread();
    await memory.delete({ thread: thread.id });
    expect(await failure(recallTool(thread).run({ handle: "#1" }))).toMatchObject({ code: "not_found" });
  });

  it("is mentioned in the digest only while the request has it", async () => {
    const messages = chat([...chatter(30), { user: "Well?" }]);
    const thread = await threadOf(messages, { budget: 2000 });
    const tool = recallTool(thread);
    const mentions = ({ request }) => digestIn(request).includes(tool.name);
    const seen = [];
    for (const body of [declared(tool), {}, declared(tool)])
      seen.push(mentions(await thread.context({ body })), mentions(await fit({ ...body, messages }, { budget: 2000 })));
    expect(seen).toEqual([true, true, false, false, true, true]);
  });
});
