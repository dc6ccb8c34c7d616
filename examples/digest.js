// Prints the digest of a made-up coding session. docs/compaction.md explains it.
import { fit } from "threadfold";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

let calls = 0;
function call(name, input, output, content = null) {
  const id = `call_${++calls}`;
  return [
    {
      role: "assistant",
      content,
      tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
    },
    { role: "tool", tool_call_id: id, content: output },
  ];
}

const passing = (count) => Array.from({ length: count }, (_, at) => `ok ${at + 1} - invoices`).join("\n");
const todos = (...states) => ({
  todos: ["Stream the CSV export", "Stream the PDF export"].map((content, at) => ({ content, status: states[at] })),
});

const messages = [
  user("The invoice export runs out of memory for large customers. Find out why, and fix it."),
  ...call(
    "read",
    { path: "src/export.js" },
    "const rows = await db.invoices.findAll({ customerId });",
    "Let me look at the export.",
  ),
  ...call("run", { command: "npm test" }, passing(150)),
  assistant(
    "It loads every row before it writes one, so 2 million invoices need 3 GB. A larger heap would only delay that. Shall I stream the rows?",
  ),
  user("yes"),
  ...call("todo", todos("in_progress", "pending"), "Saved."),
  ...call(
    "edit",
    {
      path: "src/export.js",
      old_string: "const rows = await db.invoices.findAll({ customerId });",
      new_string: "for await (const row of db.invoices.cursor({ customerId })) csv.write(row);",
    },
    "Edited.",
  ),
  ...call("run", { command: "git commit -am 'Stream the CSV export'" }, "[main 3f9c2ab] Stream the CSV export"),
  ...call("todo", todos("completed", "pending"), "Saved."),
  assistant("The CSV export now reads through a cursor, and peaks at 90 MB. The PDF export is still to do."),
  user("Leave all pushing to me."),
  assistant("Understood."),
  user("Tell support that CSV works again."),
  ...call("send_email", { to: "support@example.com", subject: "CSV export is fixed" }, "Sent."),
  assistant("I have written to support."),
  user("Now the PDF export."),
  ...call("run", { command: "npm test -- pdf" }, "FAIL pdf.test.js: the page count is unknown\nExit code: 1"),
];
for (const topic of ["pages", "fonts", "tables"])
  messages.push(
    ...call("search_docs", { query: `pdf ${topic}` }, `The library lays out ${topic} one at a time. `.repeat(70)),
  );

const { request } = await fit({ model: "gpt-5", messages }, { budget: 2400 });
console.log(request.messages[0].content);
