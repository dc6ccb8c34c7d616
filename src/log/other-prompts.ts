import type { Branch } from "./branch.js";
import { listBranches } from "./list-branches.js";
import { findBranchEnd } from "./places.js";

/** The records that hold a branch's opening system messages, and the seq of the message after those. */
async function readOpening(branch: Branch): Promise<{ names: string[]; next: number | undefined }> {
  const { prompts, path } = branch.place;
  const seqs = await branch.seqs({}, path.promptLength + 1);
  const names = seqs
    .slice(0, path.promptLength)
    .map((seq) => (prompts?.[seq] ? `prompt/${prompts[seq]}` : `message/${seq}`));
  return { names, next: seqs[path.promptLength] };
}

/**
 * Conversations in one thread, such as an agent's and its subagent's, share the seqs of their opening system messages.
 * Returns the names of the records that hold the other conversations' prompts, which a handle on the branch `named`
 * does not refer to.
 */
export async function findOtherPrompts(current: Branch, named: Branch): Promise<Set<string>> {
  const own = await readOpening(named);
  const others = new Set<string>();
  for (const { tip } of (await listBranches(current)).filter(({ tip }) => tip > 0)) {
    const { names, next } = await readOpening(current.at((await findBranchEnd(current, tip)).place));
    if (next !== own.next) for (const name of names) if (!own.names.includes(name)) others.add(name);
  }
  return others;
}
