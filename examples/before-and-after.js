import { fit } from "threadfold";
import { messages } from "./sample-conversation.js";

const { request, report } = await fit(messages, { budget: 1500 });

function show({ role, content, tool_calls = [] }) {
  const text = [content, ...tool_calls.map((call) => `→ ${call.function.name}`)].join(" ").replaceAll("\n", " ");
  if (content.startsWith("<folded_history>")) return `  ${role}\n${content.replace(/^/gm, "    │ ")}`;
  return `  ${role.padEnd(10)}${text.length > 90 ? `${text.slice(0, 70)}… (${text.length} characters)` : text}`;
}

console.log(`Before: ${messages.length} messages, ${report.tokensBefore} tokens\n`);
console.log(messages.map((message, at) => `#${at + 1}`.padEnd(3) + show(message)).join("\n"));
console.log(`\nAfter: ${request.length} messages, ${report.tokensAfter} tokens, for a budget of ${report.budget}\n`);
console.log(request.map(show).join("\n"));
console.log("\nWhat changed\n");
for (const { kind, handle, tokensBefore, tokensAfter, reason } of report.changes)
  console.log(`  ${kind} ${handle}: ${tokensBefore} → ${tokensAfter} tokens; ${reason}`);
