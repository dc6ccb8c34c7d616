// Targets for what an embedder or a summarizer answers, as a function or as a server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { STEPS } from "../fuzz-seeds.js";
import { asText, broken, mutateJsonText } from "../mutate.js";
import { historyOf, speak } from "../speak.js";
import { chatter } from "../texts.js";

const HISTORY = historyOf(speak("openai-chat", [...STEPS, { say: "Here." }, ...chatter(2)]));
const NOTES = "- The booking is QX7731, and src/run.ts was read.";

const embed = (texts) => texts.map((text) => [1, text.length % 7, text.includes("booking") ? 5 : -0.5]);

/** Runs `use` with the base URL of a server that answers each request with the text that `answer` returns. */
async function withServer(answer, use) {
  const server = createServer(async (request, response) => response.end(answer(await json(request))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await use(`http://127.0.0.1:${server.address().port}/v1`);
  } finally {
    server.close().closeAllConnections();
  }
}

export function helperModelTargets({ library, attempt, twoMemories, useThread }) {
  async function startThread(options) {
    const { memory, elsewhere } = await twoMemories(options);
    const thread = await memory.createThread({ format: "openai-chat", budget: 4000 });
    await thread.append(HISTORY);
    return { memory, thread, elsewhere };
  }

  return {
    /** One answer of the first three is damaged. Accepted here means that no failure was reported. */
    async embeddings(random) {
      let soundAnswers = random.below(3);
      const isDamaged = () => soundAnswers-- === 0;
      async function run(embedder) {
        const failures = [];
        const onEvent = ({ error }) => error && failures.push(error);
        const { memory, thread, elsewhere } = await startThread({ embedder, onEvent });
        await thread.idle();
        const hits = await thread.search("QX7731 booking");
        assert.ok(
          hits.some(({ seq }) => seq === 1),
          "search by words has stopped working",
        );
        assert.ok(
          hits.every(({ score }) => Number.isFinite(score)),
          "a score is not a number",
        );
        await useThread(thread, elsewhere, random);
        await memory.close();
        for (const { code } of failures) assert.equal(code, "embedding_failed");
        return failures.length === 0;
      }
      if (random.oneIn(2)) return run(async (texts) => (isDamaged() ? broken(embed(texts), random) : embed(texts)));
      function answer({ input }) {
        const text = asText({ data: embed(input).map((embedding, index) => ({ index, embedding })) });
        return isDamaged() ? mutateJsonText(text, random) : text;
      }
      return withServer(answer, (baseUrl) => run(library.httpEmbedder({ baseUrl, model: "small" })));
    },

    async summaries(random) {
      async function run(summarizer) {
        const { thread, elsewhere } = await startThread();
        const isAccepted = await attempt(thread.compact({ summarizer, keepRecent: 1 }));
        await useThread(thread, elsewhere, random);
        await (await elsewhere(thread)).messages({ isSummary: true });
        return isAccepted;
      }
      const usage = { prompt_tokens: 900, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 1 } };
      if (random.oneIn(2)) {
        const reply = {
          text: NOTES,
          finishReason: "stop",
          usage: random.pick([usage, { inputTokens: 900, outputTokens: 20 }]),
        };
        return run(Object.assign(async () => broken(reply, random), { model: "gpt-5" }));
      }
      const reply = { choices: [{ message: { content: `<think>Hm.</think>${NOTES}` }, finish_reason: "stop" }], usage };
      const answer = () => mutateJsonText(asText(reply), random);
      return withServer(answer, (baseUrl) => run(library.httpSummarizer({ baseUrl, model: "gpt-5" })));
    },
  };
}
