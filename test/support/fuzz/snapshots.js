// The target for exported snapshots.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { BODIES, historyKeyOf, STEPS, USAGES } from "../fuzz-seeds.js";
import { broken, mutateDeflated, mutateText } from "../mutate.js";
import { historyOf, speak } from "../speak.js";
import { chatter } from "../texts.js";

const FIXTURES = ["snapshot-1.json", "snapshot-2.json"];

/** A ledger is read only from an export whose checksum holds, and anyone can work one out. */
function signed({ kind, version, checksum: _, ...fields }) {
  return { kind, version, checksum: createHash("sha256").update(JSON.stringify(fields)).digest("hex"), ...fields };
}

function mutateLedger({ ledger, ...document }, random) {
  return { ...document, ledger: ledger && { ...ledger, packed: mutateDeflated(ledger.packed, random) } };
}

export function snapshotTargets({ library, attempt, twoMemories, useThread }) {
  /** Exports with a body, usage, a summary, cuts and a ledger in them. */
  async function exportOf({ format, body }) {
    const { memory } = await twoMemories();
    const key = historyKeyOf(format);
    const thread = await memory.createThread({
      format,
      budget: 2500,
      body: { ...body, [key]: [] },
      metadata: { a: 1 },
    });
    await thread.append(historyOf(speak(format, [...STEPS, { say: "Here." }, ...chatter(3)])));
    const summarizer = async () => ({ text: "- The booking is QX7731, and src/run.ts was read." });
    await thread.compact({ summarizer, keepRecent: 1 });
    await thread.update({ policy: { maxToolOutputTokens: 100 } });
    await thread.append(body[key]);
    await thread.context();
    await thread.update({ usage: USAGES[0] });
    return library.exportSnapshot(thread, (await library.createSnapshot(thread)).id);
  }
  const exported = new Map();

  async function pickExport(random) {
    if (random.oneIn(5)) return readFileSync(new URL(`../../fixtures/${random.pick(FIXTURES)}`, import.meta.url));
    const seed = random.pick(BODIES);
    if (!exported.has(seed)) exported.set(seed, await exportOf(seed));
    return exported.get(seed);
  }

  return {
    async snapshots(random) {
      // Without its checksum, an edited export reaches the checks that stand behind it.
      const document = { ...JSON.parse(await pickExport(random)), checksum: null };
      const field = random.pick(["state", "compactions", "compactions", "summaries", "messages", "body", "snapshot"]);
      const input = random.pick([
        () => mutateText(JSON.stringify(document), random),
        () => broken(document, random),
        () => ({ ...document, [field]: broken(document[field], random) }),
        () => ({ ...document, [field]: broken(document[field], random) }),
        () => signed(mutateLedger(document, random)),
      ])();
      const { memory, elsewhere } = await twoMemories();
      const thread = await attempt(library.importSnapshot(memory, input));
      if (!thread) return false;
      await useThread(thread, elsewhere, random);
      await attempt(thread.compact({ keepRecent: 1 }));
      const [{ id }] = await library.listSnapshots(thread);
      await attempt(library.exportSnapshot(thread, id));
      return true;
    },
  };
}
