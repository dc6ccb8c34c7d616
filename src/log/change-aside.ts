import type { Draft } from "./draft.js";
import type { Log } from "./log.js";
import { changeAt, leavePlace } from "./places.js";

/**
 * Runs `change` at the message `seq` without moving the current branch. Messages that it adds at the tip start a new
 * branch.
 */
export async function changeAside<T>(
  log: Log,
  draft: Draft,
  seq: number,
  addsMessages: boolean,
  change: () => Promise<T>,
): Promise<T> {
  const changeAndLeave = () => change().finally(() => leavePlace(draft));
  if (seq !== draft.tip) return changeAt(log, draft, seq, changeAndLeave);
  if (!addsMessages) return change();
  const { place, settings } = draft.head;
  draft.setPlace({ branch: undefined });
  const result = await changeAndLeave();
  draft.set({ place, settings });
  return result;
}
