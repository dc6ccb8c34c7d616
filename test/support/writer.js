// A process that appends to a thread and asks for its context: node writer.js STORE NAME ROUNDS
// It prints each batch's name once the store has acknowledged it.
import { writeSync } from "node:fs";
import { openMemory } from "../../dist/index.js";
import { prose } from "./texts.js";

const [store, name, rounds] = process.argv.slice(2);
const memory = await openMemory(store);
const thread = await memory.openThread("shared", { budget: 1500 });
for (let round = 0; round < Number(rounds); round++) {
  const id = `${name}_${round}`;
  const call = { id, type: "function", function: { name: "look", arguments: "{}" } };
  await thread.append(
    [
      { role: "user", content: id },
      { role: "assistant", content: id, tool_calls: [call] },
      { role: "tool", tool_call_id: id, content: `${id} ${prose(80, round)}` },
    ],
    { key: id },
  );
  writeSync(1, `${id}\n`);
  const { report } = await thread.context();
  if (report.tokensAfter > 1500 || report.changes.some(({ kind }) => kind === "repair"))
    throw new Error(JSON.stringify(report));
}
await memory.close();
