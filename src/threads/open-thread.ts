import { ignoreNotFound, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import { linkToParent } from "../log/children.js";
import { writeDraft } from "../log/draft.js";
import { readHead } from "../log/heads.js";
import { DEFAULT_PROJECT } from "../log/projects.js";
import { type Head, newestSeq } from "../log/records.js";
import { retryOnConflict } from "../log/retry-on-conflict.js";
import type { ThreadOptions } from "./options.js";
import type { Services } from "./services.js";
import { StoredThread } from "./stored-thread.js";
import { type NewThread, newThread } from "./writes/create.js";
import { applyGiven } from "./writes/reopen.js";
import { readSettings } from "./writes/settings.js";

export function checkProject(found: Pick<Head, "id" | "project">, project: string): void {
  if (found.project === project) return;
  throw new ThreadfoldError(
    "not_found",
    `The project ${quoted(project)} has no thread ${quoted(found.id)}, and cannot create it because that id is taken. Check the project, or choose another id.`,
  );
}

/**
 * Stores a new thread, or calls `useFound` if the id is taken. `useFound` returns `undefined` if that thread has since
 * been deleted, which retries.
 */
function storeUnlessFound(
  services: Services,
  { draft, body }: NewThread,
  useFound: (found: Head) => Promise<StoredThread | undefined>,
): Promise<StoredThread> {
  const [{ store, sessions }, { id }] = [services, draft.head];
  const attempt = async () => {
    const found = await readHead(store, id);
    if (found) return useFound(found);
    await linkToParent(store, draft);
    const head = await writeDraft(store, draft, undefined);
    if (head && newestSeq(head) > 0) sessions.follow({ head, after: 0, chars: draft.chars });
    return head && new StoredThread(services, head, body);
  };
  return sessions.aside(() => retryOnConflict(id, attempt));
}

/** @throws {ThreadfoldError} `conflict` if the id is taken. */
export const storeNewThread = (services: Services, thread: NewThread): Promise<StoredThread> =>
  storeUnlessFound(services, thread, ({ id }) => {
    throw new ThreadfoldError(
      "conflict",
      `There is already a thread ${quoted(id)}. Open that one, or choose another id.`,
    );
  });

export function openThread(services: Services, id: string, options: ThreadOptions<unknown>): Promise<StoredThread> {
  const { project = DEFAULT_PROJECT } = options;
  const [thread, given] = [newThread(id, options, services), readSettings(options)];
  return storeUnlessFound(services, thread, async (found) => {
    checkProject(found, project);
    if (!thread.body && Object.keys(given).length === 0) return new StoredThread(services, found);
    return services.sessions
      .run(found, ({ log }) => log.commit((draft) => applyGiven(log, draft, given, thread.body)))
      .then((body) => new StoredThread(services, found, body), ignoreNotFound);
  });
}
