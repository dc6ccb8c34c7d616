// What the fuzzer does to each reader, for test/fuzz.test.js and bench/fuzz.js.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";
import * as OWN from "./fuzz-seeds.js";
import { asText, asValue, chance, flipBit, mutate, mutateJsonText, mutateText } from "./mutate.js";
import { FORMATS, historyOf, speak } from "./speak.js";
import { chatter } from "./texts.js";

const SEEDS = { ...OWN };
const { historyKeyOf, STEPS } = SEEDS;
const BUDGETS = [300, 700, 1200, 4000, 100_000];
const MODELS = ["gpt-5", "claude-opus-4-7", "gemini-3-pro-preview", "devstral-small", "deepseek-reasoner"];
const POLICIES = [{}, {}, { cacheMarkers: true }, { maxToolOutputTokens: 60 }];

const broken = (value, random) => asValue(mutate(value, random));

/** A store's own faults cannot be the fault of an input, so these codes mean that a bad one was let in. */
const NEVER = ["store_damaged", "store_unavailable"];

/**
 * The targets by name. Each takes a seed, and says whether the input that it made of that was accepted. It throws for
 * anything but a result or a `ThreadfoldError`. `library` is the code to try, from `src` or from `dist`.
 */
export function fuzzTargets(library, moreSeeds = {}) {
  const { ThreadfoldError, fit, countTokens, clip, openMemory, recallTool } = library;
  const seeds = (name) => [...SEEDS[name], ...(moreSeeds[name] ?? [])];

  /** The result, or `undefined` if it was refused. */
  async function attempt(promise) {
    try {
      return (await promise) ?? true;
    } catch (error) {
      if (!(error instanceof ThreadfoldError) || NEVER.includes(error.code)) throw error;
      return undefined;
    }
  }

  /** A memory, and a way to get one of its threads as another process would, with nothing cached. */
  async function twoMemories() {
    const store = library.openMemoryStore();
    const [memory, other] = [await openMemory(store), await openMemory(store)];
    return { memory, elsewhere: ({ id }) => other.getThread(id) };
  }

  async function checkFitted(promise) {
    const result = await attempt(promise);
    if (!result) return false;
    assert.ok(result.report.tokensAfter <= result.report.budget, "the request is over its budget");
    return true;
  }

  /** Whatever a thread has taken in, it must go on working, here and elsewhere. */
  async function useThread(thread, elsewhere, random) {
    const logged = await thread.messages();
    await checkFitted(thread.context());
    await thread.search("booking disk_full rows");
    if (logged.length > 0) await thread.recall(`#${random.pick(logged).seq}`);
    await attempt(thread.append({ role: "user", content: "Go on." }, { format: "openai-chat" }));
    const reopened = await elsewhere(thread);
    // A mutated ttlSeconds may have run out.
    if (!reopened) return;
    assert.deepEqual((await reopened.messages()).slice(0, logged.length), logged);
    await checkFitted(reopened.context());
    if (random.oneIn(4)) await attempt(library.inspect(reopened));
  }

  async function startedThread(format = "openai-chat", budget = 1200) {
    const { memory, elsewhere } = await twoMemories();
    const thread = await memory.createThread({ format, budget });
    await thread.append(historyOf(speak(format, STEPS)));
    await thread.context();
    return { thread, elsewhere };
  }

  /** Exports with a body, usage, a summary, cuts and a ledger in them. */
  async function exportOf({ format, body }) {
    const { memory } = await twoMemories();
    const key = historyKeyOf(format);
    const thread = await memory.createThread({
      format,
      budget: 2500,
      body: { ...body, [key]: [] },
      metadata: { a: 1 },
    });
    await thread.append(historyOf(speak(format, [...STEPS, { say: "Here." }, ...chatter(3)])));
    const summarizer = async () => ({ text: "- The booking is QX7731, and src/run.ts was read." });
    await thread.compact({ summarizer, keepRecent: 1 });
    await thread.update({ policy: { maxToolOutputTokens: 100 } });
    await thread.append(body[key]);
    await thread.context();
    await thread.update({ usage: SEEDS.USAGES[0] });
    return library.exportSnapshot(thread, (await library.createSnapshot(thread)).id);
  }
  const exported = new Map();

  function mutateLedger({ ledger, ...document }, random) {
    const unpacked = JSON.parse(inflateSync(Buffer.from(ledger.packed, "base64")));
    const packed = deflateSync(asText(mutate(unpacked, random))).toString("base64");
    return { ...document, ledger: { ...ledger, packed } };
  }

  const targets = {
    async requests(random) {
      const { format, body } = random.pick(seeds("BODIES"));
      const input = broken(random.oneIn(5) ? historyOf(body) : body, random);
      const reading = {
        format: random.pick([undefined, undefined, format, format, random.pick(FORMATS)]),
        model: random.oneIn(3) ? random.pick(MODELS) : undefined,
      };
      const to = random.oneIn(2) ? random.pick(FORMATS) : undefined;
      const counted = await attempt(countTokens(input, reading));
      if (counted) assert.ok(Number.isSafeInteger(counted.total), "the count is not a whole number");
      return checkFitted(fit(input, { ...reading, to, budget: random.pick(BUDGETS), policy: random.pick(POLICIES) }));
    },

    async threads(random) {
      const { format, body } = random.pick(seeds("BODIES"));
      const { memory, elsewhere } = await twoMemories();
      const own = random.pick([undefined, format, random.pick(FORMATS)]);
      const thread = await memory.createThread({ format: own, budget: random.pick(BUDGETS) });
      const isAccepted = random.oneIn(2)
        ? await checkFitted(thread.fit(broken(body, random)))
        : await attempt(thread.append(broken(historyOf(body), random), { format: random.pick([undefined, format]) }));
      await useThread(thread, elsewhere, random);
      return isAccepted;
    },

    async replies(random) {
      const { format, reply } = random.pick(seeds("WHOLE_REPLIES"));
      const { thread, elsewhere } = await startedThread(random.oneIn(4) ? random.pick(FORMATS) : format);
      const isAccepted = await attempt(thread.append(broken(reply, random)));
      await useThread(thread, elsewhere, random);
      return isAccepted;
    },

    async usage(random) {
      const { thread, elsewhere } = await startedThread();
      const usage = broken(random.pick(seeds("USAGES")), random);
      const reply = { role: "assistant", content: "Done." };
      const isAccepted = await attempt(random.oneIn(2) ? thread.update({ usage }) : thread.append(reply, { usage }));
      await useThread(thread, elsewhere, random);
      return isAccepted;
    },

    /** Accepted here means taken for an overflow. */
    async errors(random) {
      const { thread, elsewhere } = await startedThread();
      const isOverflow = await thread.recover(broken(random.pick(seeds("ERRORS")), random));
      await useThread(thread, elsewhere, random);
      return isOverflow;
    },

    async logs(random) {
      const records = random.pick(seeds("LOGS"));
      const damaged = random.oneIn(4) ? records : [mutate(records, random)].flat();
      const text = damaged.map((record) => asText(record, records.length === 1 ? 1 : 0)).join("\n");
      const encoding = random.oneIn(10) ? "utf16le" : "utf8";
      const whole = Buffer.from(`\ufeff${damaged === records ? mutateText(text, random) : text}`, encoding);
      const bytes = random.oneIn(8) ? flipBit(whole, random) : whole;
      const cut = random.below(bytes.length);
      const transcript = await attempt(library.readTranscript([bytes.subarray(0, cut), bytes.subarray(cut)]));
      if (!transcript) return false;
      const options = { format: transcript.log?.format, budget: random.pick(BUDGETS) };
      if (random.oneIn(2)) return checkFitted(fit(transcript.input, options));
      const { memory, elsewhere } = await twoMemories();
      const thread = await attempt(library.importTranscript(memory, transcript, options));
      if (thread) await useThread(thread, elsewhere, random);
      return thread;
    },

    async handles(random) {
      const { thread } = await startedThread(random.pick(FORMATS));
      await thread.rewind(7, { append: [] });
      const sound = { handle: random.pick(SEEDS.HANDLES), offset: 2, maxTokens: 30, query: "booking" };
      const call = random.oneIn(2) ? { ...sound, handle: mutateText(sound.handle, random) } : broken(sound, random);
      const input = random.oneIn(3) ? mutateJsonText(JSON.stringify(sound), random) : call;
      assert.equal(typeof (await recallTool(thread).run(input)), "string");
      await attempt(thread.search(call?.query));
      return attempt(thread.recall(call?.handle, { offset: call?.offset, maxTokens: call?.maxTokens }));
    },

    async snapshots(random) {
      const seed = random.pick(SEEDS.BODIES);
      if (!exported.has(seed)) exported.set(seed, await exportOf(seed));
      // Without its checksum, an edited export reaches the checks that stand behind it.
      const document = { ...JSON.parse(exported.get(seed)), checksum: null };
      const field = random.pick(["state", "compactions", "compactions", "summaries", "messages", "body", "snapshot"]);
      const input = random.pick([
        () => mutateText(JSON.stringify(document), random),
        () => broken(document, random),
        () => ({ ...document, [field]: broken(document[field], random) }),
        () => ({ ...document, [field]: broken(document[field], random) }),
        () => signed(mutateLedger(document, random)),
      ])();
      const { memory, elsewhere } = await twoMemories();
      const thread = await attempt(library.importSnapshot(memory, input));
      if (!thread) return false;
      await useThread(thread, elsewhere, random);
      await attempt(thread.compact({ keepRecent: 1 }));
      const [{ id }] = await library.listSnapshots(thread);
      await attempt(library.exportSnapshot(thread, id));
      return true;
    },

    /** Accepted here means clipped, since any text is valid. */
    async outputs(random) {
      let output = random.pick(seeds("OUTPUTS"));
      for (let faults = 1 + random.below(3); faults > 0; faults--) output = mutateJsonText(output, random);
      const { text, clipped } = await clip(output, { maxTokens: random.pick([1, 5, 30, 100, 250]) });
      if (!clipped) assert.equal(text, output);
      else if (text !== "" && isJson(output)) assert.ok(isJson(text), "clipped JSON is no longer JSON");
      return clipped;
    },
  };
  return Object.fromEntries(
    Object.entries(targets).map(([name, run]) => [name, async (seed) => Boolean(await run(chance(`${name} ${seed}`)))]),
  );
}

/** A ledger is read only from an export whose checksum holds, and anyone can work one out. */
function signed({ kind, version, checksum: _, ...fields }) {
  return { kind, version, checksum: createHash("sha256").update(JSON.stringify(fields)).digest("hex"), ...fields };
}

/** Past the limit on nesting, an output is clipped as text. */
function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object" && !text.includes("[".repeat(150));
  } catch {
    return false;
  }
}
