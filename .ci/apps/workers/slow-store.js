const isAfter = (a, b) => !b || a.order > b.order || (a.order === b.order && a.thread > b.thread);

/** A `Store` on plain objects. Each call waits on a timer, which belongs to one request as a call to a database does. */
export function slowStore({ threads, values }) {
  const methods = {
    readHead: (thread) => threads[thread]?.head,
    readRecords: (thread, names) => names.map((name) => threads[thread]?.records[name]),
    write(thread, { records, ...write }) {
      if (threads[thread]?.revision !== write.expected) return false;
      threads[thread] = { ...write, records: { ...threads[thread]?.records, ...Object.fromEntries(records) } };
      return true;
    },
    list: ({ project, after, limit }) =>
      Object.entries(threads)
        .filter(([, kept]) => project === undefined || kept.project === project)
        .map(([thread, { order, head }]) => ({ thread, order, head }))
        .filter((listing) => isAfter(listing, after))
        .sort((a, b) => (isAfter(a, b) ? 1 : -1))
        .slice(0, limit),
    delete: (thread) => thread in threads && delete threads[thread],
    deleteExpired(now) {
      for (const [thread, { expiresAt }] of Object.entries(threads)) if (expiresAt <= now) delete threads[thread];
      return false;
    },
    readValue: (project, key) => values[project]?.[key],
    writeValue(project, key, text) {
      values[project] ??= {};
      if (text === undefined) delete values[project][key];
      else values[project][key] = text;
    },
    listValues: (project) => new Map(Object.entries(values[project] ?? {})),
    close() {},
  };
  const slowly =
    (method) =>
    async (...args) => {
      await new Promise((resolve) => setTimeout(resolve, 3));
      return method(...args);
    };
  return Object.fromEntries(Object.entries(methods).map(([name, method]) => [name, slowly(method)]));
}
