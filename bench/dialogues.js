// Usage: node bench/dialogues.js DIALOGUES.jsonl TOOLS.json
// Replays support dialogues, each a line of { messages }, as phone calls. It fails on any fault, and counts the ids that
// the agent went on to use and that were still in the request.
import { readFileSync } from "node:fs";
import { countTokens } from "../dist/index.js";
import { startCall } from "../dist/voice/index.js";
import { accepted } from "../test/support/provider.js";

const [dialoguesPath, toolsPath] = process.argv.slice(2);
const dialogues = readFileSync(dialoguesPath, "utf8").trim().split("\n").map(JSON.parse);
const tools = JSON.parse(readFileSync(toolsPath, "utf8"));

/** Five or more characters, with both a letter and a digit: a user, a booking, a flight or a card. */
const ID = /\b(?=\w*\d)(?=\w*[A-Za-z])\w{5,}\b/g;

const wordsOf = ({ content, tool_calls }) =>
  [content, ...(tool_calls ?? []).map((call) => call.function.arguments)].join("\n");
const idsIn = (messages) => new Set(messages.flatMap((message) => wordsOf(message).match(ID) ?? []));

async function faultIn(request, budget, earlier) {
  const ask = earlier.findLast(({ role }) => role === "user").content.trim();
  if ((await countTokens(request)).total > budget) return "over the budget";
  if (request.messages[0].content !== earlier[0].content) return "the prompt was changed";
  if (!request.messages.some(({ content }) => content?.includes(ask.slice(0, 200)))) return "no latest user message";
  return accepted("openai-chat", request).then(() => undefined, String);
}

for (const budget of [4096, 8192]) {
  const counts = { requests: 0, faults: 0, cut: 0, used: 0, inContext: 0, inWindow: 0, windowsOver: 0 };
  for (const { messages } of dialogues) {
    const call = await startCall({ systemPrompt: messages[0].content, budget });
    for (const [at, message] of messages.entries()) {
      if (message.role === "user") call.addUserMessage(message.content);
      if (message.role === "tool") call.addToolResult(message.tool_call_id, message.content);
      if (message.role !== "assistant") continue;
      const { request, report } = await call.context({ body: { tools } });
      const fault = await faultIn(request, budget, messages.slice(0, at));
      if (fault) console.log(`Fault at message ${at + 1}: ${fault}`);
      const [said, inContext, inWindow] = [messages.slice(1, at), request.messages, call.getMessages()].map(idsIn);
      const used = [...idsIn([message])].filter((id) => said.has(id));
      counts.requests++;
      counts.faults += Boolean(fault);
      counts.cut += report.compactions > 0;
      counts.used += used.length;
      counts.inContext += used.filter((id) => inContext.has(id)).length;
      counts.inWindow += used.filter((id) => inWindow.has(id)).length;
      counts.windowsOver += (await countTokens({ tools, messages: call.getMessages() })).total > budget;
      call.addAssistantMessage(message);
    }
  }
  const { requests, faults, cut, used, inContext, inWindow, windowsOver } = counts;
  console.log(
    `At ${budget}: ${requests} requests, ${cut} cut, ${faults} faults. Of ${used} ids, ${inContext} were in the request. ` +
      `The 20-message window had ${inWindow}, and was over the budget ${windowsOver} times.`,
  );
  if (faults > 0 || requests === 0) process.exitCode = 1;
}
