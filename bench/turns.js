// Each turn is the messages of one append, after which a context is due. The same thread always gets the same turns.
import { agentSteps } from "./workload.js";

/** The workload's user speaks once in this many steps. */
const STEPS_A_TASK = 10;

/** A user's request, or a call with its result. */
export function* agentTurns(thread) {
  let [step, line] = [-thread * STEPS_A_TASK, thread * 1000];
  for (const { user, name, input, output } of agentSteps()) {
    if (step++ < 0) continue;
    const id = `call_${step}`;
    const call = { id, type: "function", function: { name, arguments: JSON.stringify(input) } };
    // Token counts are remembered by line. Numbered lines keep threads that read one file from sharing that work.
    const content = name === "read_file" ? output.replace(/^/gm, () => `${++line}\t`) : output;
    yield user
      ? [{ role: "user", content: user }]
      : [
          { role: "assistant", content: null, tool_calls: [call] },
          { role: "tool", tool_call_id: id, content },
        ];
  }
}

export const take = (turns, length) => Array.from({ length }, () => turns.next().value);
