import { describe, expect, it } from "vitest";
import * as main from "../src/index.ts";
import { readTranscript } from "../src/transcripts/read-transcript.ts";
import { ROUTES } from "./support/fuzz/proxy-seeds.js";
import { fuzzTargets, MODULES } from "./support/fuzz/targets.js";
import { ERRORS, EXTRAS, LOGS, USAGES, WHOLE_REPLIES } from "./support/fuzz-seeds.js";
import { asText, asValue, IMPOSTOR, withEachPlace } from "./support/mutate.js";
import { IS_UNIT_RUN, scaled } from "./support/test-size.js";
import { newThread, user } from "./support/threads.js";

const modules = await Promise.all(MODULES.map((path) => import(/* @vite-ignore */ `../src/${path}.ts`)));
const library = Object.assign({}, ...modules);
const RUNS = scaled(40);

describe("damaged input gives a result or a ThreadfoldError", () => {
  it.each(Object.entries(fuzzTargets(library)))("%s", async (name, target) => {
    let accepted = 0;
    for (let run = 0; run < RUNS; run++) {
      const again = `node bench/fuzz.js --seed 1 --only ${name} --from ${run} --runs 1`;
      if (await target(`1 ${run}`).catch((cause) => Promise.reject(new Error(again, { cause })))) accepted++;
    }
    // With fewer, the damage would be trying only the first check. A short run is too small a sample to tell.
    if (!IS_UNIT_RUN) expect(accepted).toBeGreaterThan(RUNS / 5);
  });
});

// Chance seldom brings one value to one field, so the three that break the most code are put in every field.
describe.each([
  ["nested past the end of the stack", "<deep>"],
  ["an object with fields named like built-in methods", IMPOSTOR],
  ["an array with holes", "<holes>"],
])("any one field may be %s", (_, odd) => {
  async function crashes(seeds, use) {
    const found = new Set();
    for (const seed of seeds.slice(0, scaled(seeds.length)))
      for (const input of withEachPlace(seed, odd))
        await use(input).catch((error) => error instanceof main.ThreadfoldError || found.add(error.stack));
    return [...found];
  }

  it("in a request", async () => {
    expect(await crashes(Object.values(EXTRAS), (body) => main.fit(asValue(body), { budget: 100_000 }))).toEqual([]);
  });

  it("in a thread's body", async () => {
    const fitBody = async (body) => (await newThread({ budget: 100_000 })).fit(asValue(body));
    expect(await crashes(Object.values(EXTRAS), fitBody)).toEqual([]);
  });

  it("in a reply", async () => {
    const replies = WHOLE_REPLIES.map(({ reply }) => reply);
    expect(await crashes(replies, async (reply) => (await newThread()).append(asValue(reply)))).toEqual([]);
  });

  it("in usage", async () => {
    const thread = await newThread();
    await thread.append(user("Hi"));
    expect(await crashes(USAGES, (usage) => thread.update({ usage: asValue(usage) }))).toEqual([]);
  });

  it("in a provider's error", async () => {
    const thread = await newThread({ budget: 1000 });
    await thread.append(user("Hi"));
    expect(await crashes(ERRORS, (error) => thread.recover(asValue(error)))).toEqual([]);
  });

  it("in a call of the recall tool", async () => {
    const thread = await newThread();
    await thread.append(user("Hi"));
    const calls = [{ handle: "#1", offset: 0 }, { query: "Hi" }];
    expect(await crashes(calls, (call) => main.recallTool(thread).run(asValue(call)))).toEqual([]);
  });

  it("in a body that the proxy translates", async () => {
    const learned = library.createLearnedBudgets();
    const fitter = new library.LocalFitter({ budget: 600, maxBodyBytes: 1e7, learned });
    const caller = { upstream: "", credentials: [], headers: {}, hangUp: new Int32Array(1) };
    const { body: ollama } = ROUTES.at(-1);
    const codeAssist = {
      project: "a",
      request: { contents: [{ role: "model", parts: [{ text: "Hi" }] }, { parts: [] }] },
    };
    const sendTo = (path) => (body) => fitter.open(1, { ...caller, path, body: Buffer.from(asText(body)) });
    expect(await crashes([ollama], sendTo("/api/chat"))).toEqual([]);
    expect(await crashes([codeAssist], sendTo("/v1internal:generateContent"))).toEqual([]);
  });

  it("in a log", async () => {
    const read = (records) => readTranscript([Buffer.from(records.map((record) => asText(record)).join("\n"))]);
    expect(await crashes(LOGS.slice(0, -3), read)).toEqual([]);
  });
});
