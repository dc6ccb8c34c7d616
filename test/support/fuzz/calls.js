// Targets for what a program passes to the library: requests, replies, usage, errors, handles and tool outputs.
import assert from "node:assert/strict";
import { HANDLES, PDFS, SCRIPTS } from "../fuzz-seeds.js";
import { broken, mutateBytes, mutateJsonText, mutateScript, mutateText } from "../mutate.js";
import { pdfBlock } from "../pdfs.js";
import { call, FORMATS, historyOf, speak } from "../speak.js";
import { chatter } from "../texts.js";
import { BUDGETS } from "./checks.js";

const MODELS = ["gpt-5", "claude-opus-4-7", "gemini-3-pro-preview", "devstral-small", "deepseek-reasoner"];
const POLICIES = [{}, {}, { cacheMarkers: true }, { maxToolOutputTokens: 60 }];

export function callTargets({ library, seeds, attempt, twoMemories, checkFitted, useThread, startedThread }) {
  const { fit, countTokens, clip, recallTool } = library;
  return {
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

    async handles(random) {
      const { thread } = await startedThread(random.pick(FORMATS));
      await thread.rewind(7, { append: [] });
      const sound = { handle: random.pick(HANDLES), offset: 2, maxTokens: 30, query: "booking" };
      const asked = random.oneIn(2) ? { ...sound, handle: mutateText(sound.handle, random) } : broken(sound, random);
      const input = random.oneIn(3) ? mutateJsonText(JSON.stringify(sound), random) : asked;
      assert.equal(typeof (await recallTool(thread).run(input)), "string");
      await attempt(thread.search(asked?.query));
      return attempt(thread.recall(asked?.handle, { offset: asked?.offset, maxTokens: asked?.maxTokens }));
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

    /** Accepted here means that the digest names a file which the script touched. */
    async scripts(random) {
      const script = mutateScript(random.pick(SCRIPTS), random);
      const steps = [{ user: "Go." }, call("exec", { input: script }, "ok"), ...chatter(8), { user: "And now?" }];
      const { request, report } = await fit(speak("openai-chat", steps), { budget: 1000 });
      assert.ok(report.tokensAfter <= report.budget, "the request is over its budget");
      return JSON.stringify(request).includes("## Files");
    },

    /** Accepted here means that the page count is the undamaged file's. */
    async pdfs(random) {
      const count = async (file) =>
        (await countTokens([{ role: "user", content: [pdfBlock(file)] }], { format: "anthropic" })).total;
      const sound = random.pick(PDFS);
      const damaged = random.oneIn(2) ? mutateText(sound, random) : mutateBytes(Buffer.from(sound, "latin1"), random);
      const total = await count(damaged);
      assert.ok(Number.isSafeInteger(total) && total > 0, "the count is not a positive whole number");
      return total === (await count(sound));
    },
  };
}

/** Past the limit on nesting, an output is clipped as text. */
function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object" && !text.includes("[".repeat(150));
  } catch {
    return false;
  }
}
