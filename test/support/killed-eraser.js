// Erases a text, and is killed at one step of that: node killed-eraser.js DATABASE TEXT STEP
import { openMemory } from "../../dist/index.js";

const [path, text, step] = process.argv.slice(2);
const die = () => process.kill(process.pid, "SIGKILL");
// An erasure turns to the daily log after its write, and before it purges SQLite's files.
const workspace = { append() {}, overwrite: die };
const thread = await (await openMemory(`sqlite:${path}`, { workspace })).getThread("t");

// The new head is the last thing that is encoded before the write.
const { stringify } = JSON;
JSON.stringify = (value, ...rest) => (step === "before" && value?.epoch === 1 ? die() : stringify(value, ...rest));
await thread.erase({ text });
