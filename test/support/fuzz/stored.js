// Targets for damage inside a store: the records of both formats, packed digests and ledgers, the index and the vectors.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { flipBit, mutateDeflated, mutateJsonText } from "../mutate.js";
import { inFolder } from "./checks.js";

const fixture = (name) => new URL(`../../fixtures/${name}`, import.meta.url);

/** Damage must be reported as damage. This code would tell the caller to try again. */
const FORBIDDEN = ["store_unavailable"];

/** Records that can be rebuilt from the messages, so that damage to one must not show at all. */
const CACHE = /^(index|vector|ledger|clip)/;

const QUERY = "QX7731 fare_missing place_3 ticket_20";
const embedder = async (texts) => texts.map((text) => [1, text.length % 7, text.includes("fare") ? 5 : -1]);

/** "message" for `LIFE/message/7`, and "message/" for one of its pieces. */
const kindOf = (name) => name.split("/")[1] + "/".repeat(name.split("/").length - 2);

function damageText(text, random) {
  if (random.oneIn(10)) return undefined;
  return random.oneIn(6) ? flipBit(Buffer.from(text), random).toString() : mutateJsonText(text, random);
}

/** Damage that gets past the checksum of what is deflated. */
function damagePacked(name, text, random) {
  if (name.includes("/ledger/")) return text.replace(/\S+$/, (packed) => mutateDeflated(packed, random));
  const { packed, ...digest } = JSON.parse(text);
  return JSON.stringify({ ...digest, packed: packed && { ...packed, copied: mutateDeflated(packed.copied, random) } });
}

/** Picks a kind of record first, so that the one snapshot is tried as often as the many messages. */
function pickRecord(records, isWanted, random) {
  const names = Object.keys(records).filter((name) => records[name] && isWanted(kindOf(name)));
  const kind = random.pick([...new Set(names.map(kindOf))].sort());
  return random.pick(names.filter((name) => kindOf(name) === kind).sort());
}

export function storedTargets({ library, attempt }) {
  const loaded = new Map();
  const loadOnce = (name, load) => loaded.get(name) ?? loaded.set(name, load()).get(name);

  /** One thread of a SQLite fixture, as the write that would store it. */
  const readFixture = (name, id) =>
    loadOnce(name, () =>
      inFolder(async (folder) => {
        copyFileSync(fixture(name), join(folder, name));
        const database = await library.openDatabase(join(folder, name));
        const select = (sql, ...values) => database.prepare(sql).all(...values);
        const row = select("SELECT * FROM threads").find(({ head }) => JSON.parse(head).id === id);
        const records = select("SELECT name, text FROM records WHERE thread = ?", row.id).map(({ name, text }) => [
          name,
          text,
        ]);
        database.close();
        const { project, revision, list_order: order, head } = row;
        return { id, key: row.id, project, revision, order, head, records: Object.fromEntries(records) };
      }),
    );

  async function putThread({ key, records, ...write }) {
    const store = library.openMemoryStore();
    const present = Object.entries(records).filter(([, text]) => text !== undefined);
    await store.write(key, { ...write, records: new Map(present) });
    return store;
  }

  /** The format 2 fixture, after a store with no search engine has indexed and embedded it. */
  const readIndexed = () =>
    loadOnce("indexed", async () => {
      const stored = await readFixture("format-2.db", "trip");
      const [store, records] = [await putThread(stored), { ...stored.records }];
      const write = (key, change) => {
        Object.assign(records, Object.fromEntries(change.records));
        return store.write(key, change);
      };
      const thread = await (await library.openMemory({ ...store, write }, { embedder })).getThread("trip");
      await thread.append({ role: "user", content: "Thanks again. ".repeat(1200) });
      await thread.idle();
      const head = await store.readHead(stored.key);
      assert.ok(
        Object.keys(records).some((name) => name.includes("/index/")),
        "no index was stored",
      );
      const hits = await (await (await library.openMemory(store)).getThread("trip")).search(QUERY);
      return { ...stored, head, revision: JSON.parse(head).revision, records, hits };
    });

  /** Calls all that reads a thread. Any call may throw `store_damaged`. Returns whether a request could be built. */
  async function useDamaged(stored, random) {
    const tryCall = (promise) => attempt(promise, FORBIDDEN);
    const memory = await library.openMemory(await putThread(stored));
    await memory.listThreads();
    const thread = await tryCall(memory.getThread(stored.id));
    if (!thread?.id) return false;
    const isBuilt = await tryCall(thread.context());
    const logged = await tryCall(thread.messages());
    const seq = 1 + random.below(14);
    const calls = [
      () => thread.info(),
      () => thread.search(QUERY),
      () => thread.recall(`#${seq}-${seq + random.below(30)}`),
      () => thread.branches().then((branches) => branches.length > 0 && thread.rewind(random.pick(branches).tip)),
      () => thread.rewind(seq),
      () =>
        thread.fit(
          [logged]
            .flat()
            .flatMap((one) => one?.message ?? [])
            .slice(0, -random.below(9) || undefined),
        ),
      () => thread.append({ role: "user", content: "Go on. ".repeat(300) }, { key: "first" }),
      () => thread.append({ role: "user", content: "Go on. ".repeat(300) }),
      () => thread.compact({ keepRecent: 1 }),
      () => thread.erase(random.pick([`#${seq}`, { text: "QX7731" }])),
      () => library.inspect(thread),
      () => library.requestAt(thread, 2 * (5 + random.below(30))),
      ...[library.exportSnapshot, library.restoreSnapshot].map((use) => async () => {
        for (const { id } of await library.listSnapshots(thread)) await use(thread, id);
      }),
    ];
    for (let count = 0; count < 4; count++) await tryCall(random.pick(calls)());
    await tryCall(thread.context());
    await memory.close();
    return isBuilt;
  }

  function damageThread(stored, random) {
    if (random.oneIn(4)) return { ...stored, head: damageText(stored.head, random) ?? "" };
    const name = pickRecord(stored.records, () => true, random);
    return { ...stored, records: { ...stored.records, [name]: damageText(stored.records[name], random) } };
  }

  return {
    async records(random) {
      return useDamaged(damageThread(await readFixture("format-2.db", "trip"), random), random);
    },

    async migrations(random) {
      const { threads } = JSON.parse(readFileSync(fixture("format-1-branches.json")));
      const stored = random.pick([
        await readFixture("format-1.db", "agent: 1"),
        await readFixture("format-1-layers.db", "work"),
        ...Object.entries(threads).map(([id, thread]) => ({ id, key: id, ...thread })),
      ]);
      return useDamaged(damageThread(stored, random), random);
    },

    async digests(random) {
      const stored = await readFixture("format-2.db", "trip");
      const name = pickRecord(stored.records, (kind) => /^(digest|ledger)/.test(kind), random);
      const records = { ...stored.records, [name]: damagePacked(name, stored.records[name], random) };
      return useDamaged({ ...stored, records }, random);
    },

    /** Every input must be accepted: no call may throw, and search by words must find what it found before. */
    async caches(random) {
      const stored = await readIndexed();
      const name = pickRecord(stored.records, (kind) => CACHE.test(kind), random);
      const store = await putThread({
        ...stored,
        records: { ...stored.records, [name]: damageText(stored.records[name], random) },
      });
      const isVector = name.includes("/vector");
      const memory = await library.openMemory(store, { embedder: isVector ? embedder : undefined });
      const thread = await memory.getThread("trip");
      const hits = await thread.search(QUERY);
      if (isVector) assert.ok(hits.length > 0 && hits.every(({ score }) => Number.isFinite(score)), "search failed");
      else assert.deepEqual(hits, stored.hits);
      await thread.context();
      await thread.idle();
      await memory.close();
      return true;
    },
  };
}
