// A thread lists its children, so that they are found without reading a whole project.
import * as z from "zod";
import { ignoreDamage, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import type { Store } from "../stores/store.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { readHead } from "./heads.js";
import { Log } from "./log.js";
import { listNumbers } from "./numbers.js";
import type { Head } from "./records.js";

const CHILD = z.object({ id: z.string() });

/** Lists `child`, which is about to be stored, in its parent. The entry is harmless if the child is never stored. */
export async function linkToParent(store: Store, child: Draft): Promise<void> {
  const { id, project, parent } = child.head;
  if (!parent) return;
  const found = await readHead(store, parent.id);
  if (found?.project !== project)
    throw new ThreadfoldError(
      "not_found",
      `The parent thread ${quoted(parent.id)} does not exist in the project ${quoted(project)}. Create it there first.`,
    );
  await new Log(store, found).commit((draft) => {
    draft.records.set(`child/${draft.takeNumber("child")}`, encode({ id }));
  });
  child.set({ parent: { id: found.id, life: found.life } });
}

/** The ids of the thread's children. A child may have been deleted since, and its id reused by another thread. */
export async function listChildIds(store: Store, head: Head): Promise<string[]> {
  const names = listNumbers(1, head.counts.child ?? 0).map((number) => `child/${number}`);
  const entries = await new Log(store, head).cached(names, CHILD);
  return [...new Set(entries.flatMap((entry) => entry?.id ?? []))];
}

/** A thread's descendants, parents first. Damaged threads are skipped. */
export async function listDescendants(store: Store, head: Head): Promise<Head[]> {
  const found = [head];
  for (const parent of found)
    for (const id of await listChildIds(store, parent)) {
      const child = await readHead(store, id).catch(ignoreDamage);
      if (child?.parent?.life === parent.life) found.push(child);
    }
  return found.slice(1);
}

/** Makes a thread that has no parent a child of `parentId`, if both are there, in one project, and that makes no loop. */
export async function adoptChild(store: Store, parentId: string, childId: string): Promise<void> {
  const [parent, child] = [await readHead(store, parentId), await readHead(store, childId)];
  if (!parent || !child || child.parent || parent.project !== child.project) return;
  if ([child, ...(await listDescendants(store, child))].some(({ id }) => id === parentId)) return;
  await new Log(store, child).commit((draft) => {
    draft.set({ parent: { id: parentId, life: parent.life } });
    return linkToParent(store, draft);
  });
}
