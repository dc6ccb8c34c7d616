// Usage: node --expose-gc bench/memo.js
import { fit } from "../dist/index.js";
import { liveHeapBytes, report } from "./measure.js";
import { conversation } from "./workload.js";

const text = JSON.stringify(conversation(200));

const heapMb = () => liveHeapBytes() / 2 ** 20;

/** Each history is parsed anew, as a server's would be, so that no two share a string. */
async function fitDistinct(from, to) {
  for (let at = from; at < to; at++)
    await fit([{ role: "user", content: `Conversation ${at}.` }, ...JSON.parse(text)], { budget: 32_000 });
}

await fitDistinct(0, 1);
const empty = heapMb();
await fitDistinct(1, 200);
const full = heapMb() - empty;
await fitDistinct(200, 500);
const later = heapMb() - empty;
report("The memo after 500 conversations, in MB", later, 230, `${full.toFixed(1)} MB after 200`);
report("Its growth from the 200th, in percent", (100 * (later - full)) / full, 10);
