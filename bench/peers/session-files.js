// Reads a folder of sessions. docs/peers.md describes the files.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { quotationFinder } from "./probes.js";

const isText = (value) => typeof value === "string" && value.trim() !== "";
const isTextList = (value) => Array.isArray(value) && value.every(isText);
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function checkProbes(probes, messages) {
  if (!Array.isArray(probes) || probes.length === 0) throw new Error('"probes" must be a list of one or more probes.');
  const wasSaid = quotationFinder(messages);
  for (const [at, probe] of probes.entries()) {
    if (!isText(probe?.question) || !isTextList(probe.needles) || !isTextList(probe.stale ?? []))
      throw new Error(`Probe ${at + 1} needs a "question", and lists of quotations as "needles" and any "stale".`);
    if (!wasSaid(probe.needles))
      throw new Error(`No needle of probe ${at + 1} is in the messages. Quote the conversation exactly.`);
  }
}

function readSession(folder, file) {
  const own = readJson(join(folder, file));
  const body = own?.transcript ? readJson(join(folder, "..", "transcripts", own.transcript)) : own;
  if (!Array.isArray(body?.messages)) throw new Error("It has no messages, so it is not a Chat Completions body.");
  const messages = body.messages.slice(0, own.upTo);
  if (own.probes) checkProbes(own.probes, messages);
  return { messages, tools: body.tools, set: own.set, probes: own.probes };
}

/** Returns `{ messages, tools, set, probes }` for each .json file. */
export function readSessionFiles(folder) {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".json"))
    .sort()
    .map((file) => {
      try {
        return readSession(folder, file);
      } catch (cause) {
        throw new Error(`Cannot use ${file}. ${cause.message}`, { cause });
      }
    });
}
