import { isAfter, type Store, type StoreWrite } from "./store.js";

type StoredThread = Omit<StoreWrite, "records"> & { readonly records: Map<string, string> };

/** Keeps everything in this process, until it is closed. */
export function openMemoryStore(): Store {
  const threads = new Map<string, StoredThread>();
  const values = new Map<string, Map<string, string>>();
  return {
    readHead: async (thread) => threads.get(thread)?.head,
    readRecords: async (thread, names) => names.map((name) => threads.get(thread)?.records.get(name)),
    async write(thread, write) {
      const kept = threads.get(thread);
      if (kept?.revision !== write.expected) return false;
      const records = kept?.records ?? new Map();
      for (const [name, text] of write.records) records.set(name, text);
      threads.set(thread, { ...write, records });
      return true;
    },
    list: async ({ project, after, limit }) =>
      [...threads]
        .filter(([, kept]) => project === undefined || kept.project === project)
        .map(([thread, { order, head }]) => ({ thread, order, head }))
        .filter((listing) => isAfter(listing, after))
        .sort((a, b) => (isAfter(a, b) ? 1 : -1))
        .slice(0, limit),
    delete: async (thread) => threads.delete(thread),
    async deleteExpired(now) {
      for (const [thread, { expiresAt }] of threads)
        if (expiresAt !== undefined && expiresAt <= now) threads.delete(thread);
      return false;
    },
    readValue: async (project, key) => values.get(project)?.get(key),
    async writeValue(project, key, text) {
      if (text === undefined) values.get(project)?.delete(key);
      else values.set(project, (values.get(project) ?? new Map()).set(key, text));
    },
    listValues: async (project) => new Map(values.get(project)),
    async close() {
      threads.clear();
      values.clear();
    },
  };
}
