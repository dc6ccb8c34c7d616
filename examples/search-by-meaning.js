// Finds a message that shares no word with the question, with a model that runs in this process.
// The first run downloads it from the Hugging Face hub (90 MB).
//   npm install --no-save --ignore-scripts @huggingface/transformers@4.3.2
//   node examples/search-by-meaning.js
import { pipeline } from "@huggingface/transformers";
import { openMemory } from "threadfold";

const extract = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { dtype: "fp32" });
const embedder = async (texts) => (await extract(texts, { pooling: "mean" })).tolist();

const memory = await openMemory("memory:", { embedder, onEvent: ({ error }) => error && console.error(error.message) });
const thread = await memory.createThread({ budget: 8000 });
await thread.append([
  { role: "user", content: "Book a table for four on Friday." },
  { role: "assistant", content: "Booked, at eight." },
  { role: "user", content: "Our puppy chewed through my laptop charger." },
  { role: "assistant", content: "A new one arrives tomorrow." },
  { role: "user", content: "Remind me to renew my passport." },
]);

// Messages are embedded in the background. A server would not wait for that.
await thread.idle();

const [{ handle, excerpt }] = await thread.search("What did the dog destroy?");
console.log(handle, excerpt);
await memory.close();
