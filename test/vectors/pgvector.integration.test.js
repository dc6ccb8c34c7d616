import { expect, it } from "vitest";
import { readHead } from "../../src/log/heads.ts";
import { openStore } from "../../src/stores/open-store.ts";
import { Pgvector } from "../../src/vectors/pgvector.ts";
import { describeStores } from "../support/each-store.js";
import { PGVECTOR_BIN, startPostgres } from "../support/servers.js";
import { eraseAndDie, testVectorsIn } from "./each-store.js";
import { openAs, openReader, standIn, TEXTS } from "./stand-in.js";

async function start() {
  const server = await startPostgres(PGVECTOR_BIN);
  await server.sql("CREATE ROLE tenant LOGIN; GRANT CREATE ON DATABASE postgres TO tenant");
  const fresh = async () => {
    await server.sql("DROP SCHEMA IF EXISTS threadfold, extensions CASCADE; DROP EXTENSION IF EXISTS vector");
    const rowsOf = (table) => server.sql(`SELECT * FROM threadfold.${table}`);
    return { source: server.url, dump: async () => JSON.stringify(await rowsOf("records")) };
  };
  return { server, fresh, remove: server.remove };
}

describeStores([{ name: "pgvector", start, isInstalled: PGVECTOR_BIN !== undefined }], (store) => {
  const sql = (text) => store.server.sql(text);
  const rows = async () =>
    (await sql("SELECT seq::int FROM threadfold.vectors WHERE embedding IS NOT NULL ORDER BY seq")).map(
      ({ seq }) => seq,
    );
  const tenantUrl = () => store.source.replace("tester", "tenant");
  async function embedded(source = store.source) {
    const embedder = standIn();
    const opened = await openAs(source, embedder, TEXTS);
    await opened.thread.idle();
    return { ...opened, embedder, reader: await openReader(source) };
  }

  testVectorsIn(store);

  it("searches in the database, and reads none of the vectors' records", async () => {
    const { reader } = await embedded();
    expect(await rows()).toEqual([1, 2, 3, 4]);
    await sql("DELETE FROM threadfold.records WHERE name LIKE '%/vector/%'");
    expect(await reader.find("supper")).toEqual([3]);
  });

  it("removes the rows of an erased message, also after a kill, and those of a deleted thread", async () => {
    await embedded();
    const { memory, thread } = await openAs(store.source);
    await thread.erase("#1");
    expect(await rows()).toEqual([2, 3, 4]);
    await eraseAndDie(store.source, "Risotto");
    await thread.erase({ text: "Risotto" });
    expect(await rows()).toEqual([2, 4]);
    await memory.delete({ thread: "t" });
    expect(await sql("SELECT * FROM threadfold.vectors")).toEqual([]);
  });

  it("turns away rows that were read before an erasure", async () => {
    await embedded();
    const native = await openStore(store.source);
    const before = await readHead(native, "t");
    await (await openAs(store.source)).thread.erase("#1");
    const add = (head) => new Pgvector(native).add(head, { id: "any" }, new Map([[1, Int8Array.of(1, 2)]]));
    await add(before);
    expect(await rows()).toEqual([2, 3, 4]);
    await add(await readHead(native, "t"));
    expect(await rows()).toEqual([1, 2, 3, 4]);
    await native.close();
  });

  it("uses the records for a role that may not create the extension, and copies them once it is there", async () => {
    const { reader, failures } = await embedded(tenantUrl());
    expect([await reader.find("supper"), failures]).toEqual([[3], []]);
    expect(await sql("SELECT FROM pg_tables WHERE tablename = 'vectors'")).toEqual([]);

    await sql("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions");
    await sql("GRANT USAGE ON SCHEMA extensions TO tenant");
    const later = standIn();
    await (await openAs(tenantUrl(), later)).thread.idle();
    expect([await rows(), later.saw()]).toEqual([[1, 2, 3, 4], []]);
    const laterReader = await openReader(tenantUrl());
    expect([await laterReader.find("supper"), laterReader.failures]).toEqual([[3], []]);
  });

  it("answers from the records while rows are missing, and puts them back", async () => {
    const { reader, thread } = await embedded();
    await sql("DELETE FROM threadfold.vectors WHERE seq = 3");
    expect(await reader.find("supper", { isDryRun: false })).toEqual([3]);
    await reader.vectors.idle(await sql("SELECT head FROM threadfold.threads").then(([{ head }]) => JSON.parse(head)));
    expect([await rows(), (await thread.info()).version]).toEqual([[1, 2, 3, 4], 4]);
  });

  it("answers from the records, and tells onEvent once, when the table is dropped", async () => {
    const { reader } = await embedded();
    await reader.find("hound");
    await sql("DROP TABLE threadfold.vectors");
    expect([await reader.find("supper"), await reader.find("storm")]).toEqual([[3], [4]]);
    expect(reader.failures).toMatchObject([{ code: "embedding_failed" }]);
  });
});
