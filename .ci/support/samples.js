// Input that meets each thing which runtimes do in their own way, and what Node makes of it.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packedPdf, pdfBlock } from "../../test/support/pdfs.js";
import { ROOT, run } from "./commands.js";

const LOG = Array.from({ length: 400 }, (_, at) => `\u001b[32mok\u001b[0m ${at} größe 🧵 src/part-${at}.ts`).join("\n");
const IMAGE = { type: "base64", media_type: "image/png", data: readFileSync(join(ROOT, "docs/page.png"), "base64") };

const step = (at) => [
  { role: "user", content: `Check part ${at}, and never touch the lock file.` },
  {
    role: "assistant",
    content: [
      { type: "thinking", thinking: `Part ${at} comes next.`, signature: `c2lnbmVk${at}` },
      // The repeated id is replaced by one that is derived from a hash.
      { type: "tool_use", id: "call:0", name: "read_file", input: { path: `src/part-${at}.ts` } },
    ],
  },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "call:0", content: LOG.slice(0, 2000) }] },
  { role: "assistant", content: `Part ${at} is sound.` },
];

const body = (messages) => ({ model: "claude-fable-5-1", max_tokens: 1000, messages });
const holding = (block) => body([{ role: "user", content: [block, { type: "text", text: "What is this?" }] }]);

const textFile = (data) => ({ type: "document", source: { type: "text", media_type: "text/plain", data } });

/** An agent's session with signed thinking. */
export const SESSION = body([
  ...Array.from({ length: 80 }, (_, at) => step(at)).flat(),
  { role: "user", content: "Go on." },
]);

export const SAMPLES = [
  { job: "fit", input: SESSION, options: { budget: 6000 } },
  { job: "countTokens", input: holding(pdfBlock(packedPdf(1))) },
  { job: "countTokens", input: holding(pdfBlock(packedPdf(9))) },
  { job: "countTokens", input: holding({ type: "image", source: IMAGE }) },
  { job: "fit", input: holding(textFile("Two halves: \ud83e\ud83e")), options: { budget: 500, to: "openai-chat" } },
  // With no budget, the window comes from the catalog of models.
  { job: "fit", input: { model: "gpt-4o", messages: [{ role: "user", content: "Half an emoji: \ud83e" }] } },
  { job: "clip", input: LOG, options: { maxTokens: 200 } },
  { job: "clip", input: `[${Array(500).fill('{"id":12345678901234567890}')}]`, options: { maxTokens: 100 } },
];

/** Copies the shared programs and the samples into an app that has the package, and returns Node's results as JSON. */
export function addPrograms(folder) {
  cpSync(join(ROOT, ".ci/programs"), folder, { recursive: true });
  writeFileSync(join(folder, "samples.js"), `export const SAMPLES = ${JSON.stringify(SAMPLES)};`);
  const expected = run(folder, process.execPath, "print-fit-jobs.js");
  const [{ report }, onePage, ninePages] = JSON.parse(expected);
  assert.ok(report.tokensBefore > 6000 && report.tokensAfter <= 6000);
  assert.equal(ninePages.media, 9 * onePage.media, "The pages in an object stream were not counted.");
  return expected.trimEnd();
}
