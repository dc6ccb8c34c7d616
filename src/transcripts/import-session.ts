// Which thread a conversation goes to: its own from an earlier import, or a new one under its session's id.
import { realpath } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { hasCode, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { adoptChild, hashSession, type SessionNote, sessionNotes } from "../log/index.js";
import type { Memory, Thread, ThreadOptions } from "../threads/index.js";
import { accessThread, useStore } from "../threads/internal.js";
import { prepareImport, storeAbandoned, storeAsNew, storeInto } from "./import-transcript.js";
import type { Transcript } from "./transcript.js";

export interface ImportOptions extends ThreadOptions {
  /** For a conversation that has no id of its own. Without this it gets a new thread every time. */
  readonly fallbackSession?: string;
  /** Whether a session is stored again after its thread has gone. */
  readonly includeDeleted?: boolean;
}

export type Imported =
  | { readonly outcome: "deleted"; readonly id: string }
  | {
      /** `"restored"` is new, in place of a thread that was deleted or has expired. */
      readonly outcome: "new" | "restored" | "updated" | "unchanged";
      readonly id: string;
      readonly thread: Thread<unknown>;
      /** The number of new messages, and of those the ones on abandoned branches. */
      readonly added: number;
      readonly abandoned: number;
    };

interface Found {
  readonly note: SessionNote;
  readonly thread?: Thread<unknown>;
}

const readHead = (thread: Thread<unknown>) => accessThread(thread).read(({ head }) => head);

const writeNote = (memory: Memory, session: string, note: SessionNote): Promise<void> =>
  useStore(memory, (store) => sessionNotes(store).set(hashSession(session), note));

/** A session's thread has its id, unless it was imported under another. */
async function findSession(memory: Memory, session: string, project?: string): Promise<Found> {
  const note = (await useStore(memory, (store) => sessionNotes(store).get(hashSession(session)))) ?? {};
  const own = await memory.getThread(session);
  if (own || note.thread === undefined) return { note, thread: own };
  const named = await memory.getThread(note.thread);
  const head = named && (await readHead(named));
  if (head?.imported?.session !== hashSession(session)) return { note };
  return (project ?? head.project) === head.project ? { note, thread: named } : { note: { waiting: note.waiting } };
}

const isGone = (found: Found | undefined): boolean => found?.note.wasImported === true && !found.thread;

/** Whether this is a subagent's log whose parent session has not been imported yet. */
export async function lacksParent(memory: Memory, { agentLog }: Transcript): Promise<boolean> {
  const parent = agentLog?.session.parent;
  const found = parent === undefined ? undefined : await findSession(memory, parent);
  return found !== undefined && !found.thread && !isGone(found);
}

/** A working folder's project is named by its real path. One that is gone, or is another machine's, stays as it was logged. */
const nameProject = async (folder: string | undefined): Promise<string | undefined> =>
  folder && isAbsolute(folder) ? realpath(folder).catch(() => folder) : folder;

async function checkProject(thread: Thread<unknown>, given: string | undefined): Promise<void> {
  const { project } = await readHead(thread);
  if ((given ?? project) === project) return;
  throw new ThreadfoldError(
    "conflict",
    `There is already a thread ${quoted(thread.id)}, in the project ${quoted(project)}. Leave out --project to add to it, or give --id to make a copy.`,
  );
}

/** Whichever of a session and its subagent is imported second makes the link. */
async function linkRelatives(
  memory: Memory,
  id: string,
  waiting: readonly string[],
  parent?: Found & { session: string },
) {
  for (const child of waiting) await useStore(memory, (store) => adoptChild(store, id, child));
  const parentId = parent?.thread?.id;
  if (parentId !== undefined) await useStore(memory, (store) => adoptChild(store, parentId, id));
  else if (parent && !parent.note.waiting?.includes(id))
    await writeNote(memory, parent.session, { ...parent.note, waiting: [...(parent.note.waiting ?? []), id] });
}

async function importOnce(memory: Memory, transcript: Transcript, given: ImportOptions): Promise<Imported> {
  const { fallbackSession, includeDeleted, ...options } = given;
  const { id: session = fallbackSession, parent: parentSession, folder } = transcript.agentLog?.session ?? {};
  const known = session === undefined ? undefined : await findSession(memory, session, options.project);
  const parent =
    parentSession === undefined || parentSession === session
      ? undefined
      : { ...(await findSession(memory, parentSession)), session: parentSession };
  const existing = options.id === undefined ? known?.thread : await memory.getThread(options.id);
  const wasDeleted = !existing && (isGone(known) || isGone(parent));
  if (wasDeleted && !includeDeleted) return { outcome: "deleted", id: session ?? "" };

  // A subagent may work in another folder, but is searched with its session.
  const parentProject = parent?.thread && (await readHead(parent.thread)).project;
  const project = options.project ?? parentProject ?? (await nameProject(folder));
  const parentId = project === parentProject ? parent?.thread?.id : undefined;
  const prepared = prepareImport(
    transcript,
    { ...options, id: options.id ?? session, project, parent: parentId },
    session,
  );
  if (existing) await checkProject(existing, options.project);
  const thread = existing ?? (await storeAsNew(memory, prepared));
  const onLive = existing ? await storeInto(existing, prepared) : prepared.live.messages.length;
  await linkRelatives(memory, thread.id, known?.note.waiting ?? [], parent);
  if (session !== undefined && (known?.note.thread !== thread.id || known.note.waiting))
    await writeNote(memory, session, { thread: thread.id, wasImported: true });
  const abandoned = await storeAbandoned(thread, prepared);

  const added = onLive + abandoned;
  const outcome = existing ? (added > 0 ? "updated" : "unchanged") : wasDeleted ? "restored" : "new";
  return { outcome, id: thread.id, thread, added, abandoned };
}

/** Stores what is new of one conversation. */
export const importSession = (memory: Memory, transcript: Transcript, options: ImportOptions): Promise<Imported> =>
  importOnce(memory, transcript, options).catch((error) => {
    // Another import may have made its thread meanwhile.
    if (!hasCode(error, "conflict")) throw error;
    return importOnce(memory, transcript, options);
  });

/** The conversations of the subagents that are logged in the same file. */
export const listSubagents = ({ agentLog, log }: Transcript, parent: string): Transcript[] =>
  (agentLog?.subagents ?? []).flatMap((one) =>
    agentLog
      ? {
          input: one.body,
          log,
          warnings: [],
          agentLog: {
            ...agentLog,
            ...one,
            session: { ...agentLog.session, ...one.session, title: undefined, parent: one.session.parent ?? parent },
            subagents: [],
            leftOut: new Map(),
          },
        }
      : [],
  );
