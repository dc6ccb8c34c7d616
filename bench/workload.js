import { readdirSync, readFileSync } from "node:fs";

const SOURCE = new URL("../src/", import.meta.url);
const FILES = readdirSync(SOURCE, { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .sort()
  .map((path) => ({ path: `src/${path}`, text: readFileSync(new URL(path, SOURCE), "utf8") }));

/** The steps of an agent at work on this project's own source. Names differ from round to round, so no file repeats. */
export function* agentSteps() {
  for (let round = 0; ; round++) {
    const file = FILES[round % FILES.length];
    const path = file.path.replace(".ts", `-${round}.ts`);
    const text = file.text.replace(/\b(message|part|tokens|slot)s?\b/g, `$&${round}`);
    const lines = text.split("\n");
    const snippet = lines.slice(lines.length >> 1, (lines.length >> 1) + 8).join("\n");
    const log = lines.slice(0, 25).map((_, at) => `✓ ${path} > case ${at} of round ${round} (${(at * 7) % 40} ms)`);
    if (round % 3 === 0)
      yield { user: `Next, tidy ${path}. Keep its tests passing, and note it under ticket TF-${round}.` };
    yield { name: "read_file", input: { path }, output: text };
    yield {
      name: "edit_file",
      input: { path, old_string: snippet, new_string: `${snippet}\n// Round ${round}.` },
      output: "Done.",
    };
    yield { name: "run", input: { command: `npm test -- ${path}` }, output: `${log.join("\n")}\nExit code: 0` };
  }
}

/** A Chat Completions history of about `count` messages.  */
export function conversation(count) {
  const messages = [{ role: "system", content: "You are a coding agent." }];
  for (const { user, name, input, output } of agentSteps()) {
    if (messages.length >= count) break;
    const id = `call_${messages.length}`;
    const call = { id, type: "function", function: { name, arguments: JSON.stringify(input) } };
    if (user) messages.push({ role: "user", content: user });
    else
      messages.push(
        { role: "assistant", content: null, tool_calls: [call] },
        { role: "tool", tool_call_id: id, content: output },
      );
  }
  return messages;
}
