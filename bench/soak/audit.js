import { isDeepStrictEqual } from "node:util";
import { openMemory } from "../../dist/index.js";
import { agentTurns, take } from "../turns.js";

/** Sets what the store holds against what was acknowledged, through a new `Memory`, which has nothing cached. */
export async function audit(url, threads) {
  const found = { messages: 0, lost: 0, doubled: 0, unanswered: 0, disordered: 0, otherContexts: 0, compactions: 0 };
  const memory = await openMemory(url);
  for (const [number, { id, acknowledgedOn, context }] of threads.entries()) {
    const thread = await memory.getThread(id);
    const log = (await thread?.messages()) ?? [];
    const turns = take(agentTurns(number), acknowledgedOn.length);
    for (const [turn, messages] of turns.entries()) {
      const stored = log.filter(({ metadata }) => metadata.turn === turn);
      if (acknowledgedOn[turn] > 0) {
        found.messages += messages.length;
        found.lost += Math.max(0, messages.length - stored.length);
      }
      found.doubled += Math.max(0, stored.length - messages.length);
      // An earlier try was stored although it failed, so only the key kept the turn from being there twice.
      found.unanswered += stored[0]?.metadata.tries < acknowledgedOn[turn];
    }
    found.disordered += !isDeepStrictEqual(
      log.map(({ seq, message }) => [seq, message]),
      turns.flat().map((message, at) => [at + 1, message]),
    );
    const again = log.length > 0 ? await thread.context() : undefined;
    found.otherContexts += JSON.stringify(again?.request) !== JSON.stringify(context?.request);
    found.compactions += again?.report.compactions ?? 0;
  }
  await memory.close();
  return found;
}
