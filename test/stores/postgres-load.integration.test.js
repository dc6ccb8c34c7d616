import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { describeStores } from "../support/each-store.js";
import { failure } from "../support/fitting.js";
import { until } from "../support/servers.js";
import { STORES } from "../support/stores.js";
import { contentsOf, opened, user } from "../support/threads.js";

const times = (length, work) => Promise.all(Array.from({ length }, (_, at) => work(at)));

describeStores(
  STORES.filter(({ name }) => name === "Postgres"),
  (store) => {
    /** Runs `body`, in PL/pgSQL, before each `event` on a table. */
    const before = (event, table, body) =>
      store.server.sql(`CREATE SEQUENCE threadfold.${table}_runs;
        CREATE FUNCTION threadfold.${table}_hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NEW; END $$;
        CREATE TRIGGER hook BEFORE ${event} ON threadfold.${table} FOR EACH ROW EXECUTE FUNCTION threadfold.${table}_hook()`);
    const manyNotes = (word) => Array.from({ length: 70 }, (_, at) => user(`${word} number${at}`));

    it("leaves no statement waiting on a lock after it has given that up", async () => {
      const memory = await opened(store.source);
      const threads = await times(14, () => memory.createThread());
      const migration = new pg.Client(store.source);
      await migration.connect();
      onTestFinished(() => migration.end());
      await migration.query("BEGIN; LOCK threadfold.records IN SHARE MODE");
      const errors = await Promise.all(threads.map((thread) => failure(thread.append(user("blocked")))));
      expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(["store_unavailable"]));
      await until(async () => expect(await store.server.sql("SELECT FROM pg_locks WHERE NOT granted")).toEqual([]));
      await migration.query("COMMIT");
      for (const thread of threads) await thread.append(user("after"));
      expect(await Promise.all(threads.map((thread) => contentsOf(thread)))).toEqual(threads.map(() => ["after"]));
    });

    it("takes a burst that queues for longer than the deadline", async () => {
      const memory = await opened(store.source);
      const threads = await times(140, () => memory.createThread());
      await before("UPDATE", "threads", "PERFORM pg_sleep(0.5)");
      const results = await Promise.all(threads.map((thread) => thread.append(user("queued"))));
      expect(results.map(({ seq }) => seq)).toEqual(threads.map(() => 1));
    });

    it("shares the few connections that its role is allowed", async () => {
      await store.server.sql("CREATE ROLE few LOGIN CONNECTION LIMIT 2; GRANT CREATE ON DATABASE postgres TO few");
      const memory = await opened(Object.assign(new URL(store.source), { username: "few" }).href);
      await times(60, async () => (await memory.createThread()).append(user("shared")));
      expect((await memory.listThreads({ limit: 100 })).threads).toHaveLength(60);
    });

    it.each(["serializable", "repeatable\\ read"])("sets up, writes and indexes in a race under %s", async (level) => {
      const url = `${store.source}?options=${encodeURIComponent(`-c default_transaction_isolation=${level}`)}`;
      const events = [];
      const memories = await times(4, () => opened(url, { onEvent: (event) => events.push(event) }));
      const threads = await times(4, (at) => memories[at].openThread("shared"));
      await before("UPDATE", "threads", "PERFORM pg_sleep(0.02)");
      await times(12, (at) => threads[at % 4].append(manyNotes(`writer${at}`)));
      await times(4, (at) => threads[at].idle());
      const contents = await contentsOf(threads[0]);
      expect([contents.length, new Set(contents).size, events]).toEqual([840, 840, []]);
      expect(await store.server.sql("SELECT FROM threadfold.search_threads WHERE through > 0")).toHaveLength(1);
    });

    it.each(["deadlock_detected", "serialization_failure"])(
      "tries a write and its index again after %s",
      async (fault) => {
        const events = [];
        const thread = await (await opened(store.source, { onEvent: (event) => events.push(event) })).createThread();
        await thread.append(manyNotes("first"));
        await thread.idle();
        for (const table of ["threads", "search_threads"])
          await before("UPDATE", table, `IF nextval('threadfold.${table}_runs') < 4 THEN RAISE ${fault}; END IF`);
        await thread.append(manyNotes("second"));
        await thread.idle();
        expect([(await contentsOf(thread)).length, events]).toEqual([140, []]);
        expect(await store.server.sql("SELECT through FROM threadfold.search_threads")).toEqual([{ through: 140 }]);
      },
    );
  },
);
