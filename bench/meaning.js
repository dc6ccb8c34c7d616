// The share of LoCoMo's evidence that thread.search puts in its top ten, by words alone and with a real embedding model.
// The folder holds one JSON file for each conversation of https://github.com/snap-research/locomo.
//   npm run build && npm install --no-save --ignore-scripts @huggingface/transformers@4.3.2
//   node bench/meaning.js FOLDER
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "@huggingface/transformers";
import { openMemory } from "../dist/index.js";
import { sum, verdict } from "./measure.js";
import { printTable } from "./table.js";

const MODEL = "Xenova/all-MiniLM-L6-v2";
const TARGET_PERCENT = 78;

/** LoCoMo's categories. The fifth is left out, because its questions have no answer in the conversation. */
const CATEGORIES = { 1: "Several messages", 2: "Time", 3: "Inference", 4: "One message" };

function readConversation(path) {
  const { conversation, qa } = JSON.parse(readFileSync(path, "utf8"));
  const turns = Object.values(conversation).filter(Array.isArray).flat();
  const seqs = new Map(turns.map(({ dia_id }, at) => [dia_id, at + 1]));
  return {
    messages: turns.map(({ speaker, text, blip_caption }) => ({
      role: speaker === turns[0].speaker ? "user" : "assistant",
      content: [`${speaker}:`, text, blip_caption].filter(Boolean).join(" "),
    })),
    questions: qa
      .map(({ evidence = [], ...rest }) => ({ ...rest, evidence: evidence.flatMap((id) => seqs.get(id) ?? []) }))
      .filter(({ category, evidence }) => category in CATEGORIES && evidence.length > 0),
  };
}

/** Each question's category, and the share of its evidence that was found. */
async function measure(conversations, embedder) {
  const failures = [];
  const onEvent = ({ type, error }) => type === "failure" && failures.push(error);
  const memory = await openMemory("memory:", { embedder, onEvent });
  const results = [];
  for (const { messages, questions } of conversations) {
    const thread = await memory.createThread({ budget: 8000 });
    await thread.append(messages);
    await thread.idle();
    for (const { question, category, evidence } of questions) {
      const found = new Set((await thread.search(question, { limit: 10 })).map(({ seq }) => seq));
      results.push({ category, share: evidence.filter((seq) => found.has(seq)).length / evidence.length });
    }
  }
  await memory.close();
  // Words would have answered in its place, and the figure would be of neither.
  if (failures.length > 0) throw failures[0];
  return results;
}

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: node bench/meaning.js FOLDER");
  process.exit(2);
}
const conversations = readdirSync(folder)
  .filter((name) => name.endsWith(".json"))
  .map((name) => readConversation(join(folder, name)));

const extract = await pipeline("feature-extraction", MODEL, { dtype: "fp32" });
const byWords = await measure(conversations);
const fused = await measure(conversations, async (texts) => (await extract(texts, { pooling: "mean" })).tolist());

const percent = (results) => (100 * sum(results, ({ share }) => share)) / results.length;
const row = (label, isWanted) => ({
  Questions: label,
  Count: fused.filter(isWanted).length,
  Words: `${percent(byWords.filter(isWanted)).toFixed(1)}%`,
  "Words and meaning": `${percent(fused.filter(isWanted)).toFixed(1)}%`,
});
printTable(`LoCoMo's evidence in the top ten, with ${MODEL}`, [
  ...Object.entries(CATEGORIES).map(([number, label]) => row(label, ({ category }) => category === Number(number))),
  row("All", () => true),
]);
verdict(
  percent(fused) >= TARGET_PERCENT,
  `Words and meaning: ${percent(fused).toFixed(1)}% (target ${TARGET_PERCENT}%)`,
);
