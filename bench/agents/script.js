// What the model does in a session, and what it expects to be shown.
import { resolve } from "node:path";
import { BURIED, fileName, RULES } from "./project.js";

const READS = { beforeSubagents: 20, afterSubagents: 50, afterResume: 70, subagent: 70 };
const SUBAGENTS = ["refunds", "payouts"];
const MAX_WAITS = 5;

export const FILES = READS.beforeSubagents + READS.afterSubagents + READS.afterResume;
export const PROMPTS = ["Audit the rounding in src/, one file at a time.", "Go on with the rest of the files."];

/**
 * Returns `think(request)`, which returns the next reply as `{ say, calls }`, and `isFinished()`. Each conversation is a
 * generator that is sent its next request. What is wrong with one goes to `fault`.
 */
export function createScript(agent, { folder, isFitted, fault }) {
  function* read(from, count) {
    let request;
    for (let number = from; number < from + count; number++) {
      request = yield { say: `Next is ${fileName(number)}.`, calls: [agent.read(resolve(folder, fileName(number)))] };
      // An agent's own compaction may drop what it has just read.
      if (isFitted && !request.text.includes(`_${number}_39 = `))
        fault(`${fileName(number)} was read, but is not in the request.`);
    }
    return request;
  }

  function* delegate() {
    let request = yield { calls: SUBAGENTS.map((name) => agent.delegate(name, `Audit the ${name}.`)) };
    const isBack = () => SUBAGENTS.every((_, at) => request.text.includes(`Part ${at} of the audit is done.`));
    // Codex stops reading a reply after its reasoning if a report has come meanwhile, and runs would then differ.
    for (let waits = 0; agent.wait && !isBack() && waits < MAX_WAITS; waits++)
      request = yield { calls: [agent.wait], skipsReasoning: true };
    if (!isBack()) fault("A subagent's report did not reach its parent.");
  }

  function* recall({ text }) {
    if (text.includes(BURIED.text)) fault("The line to recall was never cut, so recall proves nothing.");
    if (!/<folded_history>.*recall_history/s.test(text)) fault("The digest does not name the recall tool.");
    const request = yield { calls: [agent.recall({ query: BURIED.query })] };
    if (!request.text.includes(BURIED.text)) fault(`Recall did not find the line: ${request.text.slice(-600)}`);
  }

  function* main() {
    yield* read(0, READS.beforeSubagents);
    if (agent.delegate) yield* delegate();
    yield* read(READS.beforeSubagents, READS.afterSubagents);
    const resumed = yield { say: "The first half rounds correctly." };
    if (!resumed.text.includes(PROMPTS[1])) fault("The resumed session lacks the user's new message.");
    const last = yield* read(FILES - READS.afterResume, READS.afterResume);
    if (isFitted) yield* recall(last);
    return { say: "The audit is finished." };
  }

  function* subagent(at) {
    yield* read(FILES - READS.subagent, READS.subagent);
    return { say: `Part ${at} of the audit is done.` };
  }

  const conversations = new Map([["main", main()]]);
  const finished = new Set();
  return {
    think(request) {
      const { conversation, text, headers, body } = request;
      if (agent.isCompaction(headers, body))
        return { isCompaction: true, say: "<summary>The audit goes on.</summary>" };
      if (!RULES.every((rule) => text.includes(rule))) fault(`A request of ${conversation} has lost the rules.`);
      if (!conversations.has(conversation)) conversations.set(conversation, subagent(conversations.size - 1));
      const { value, done } = conversations.get(conversation).next(request);
      if (done) finished.add(conversation);
      if (!value) fault(`${conversation} called again after its last reply.`);
      return value ?? { say: "There is no more to do." };
    },
    threads: 1 + (agent.delegate ? SUBAGENTS.length : 0),
    countFinished: () => finished.size,
  };
}
