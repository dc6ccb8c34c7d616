// What the stored search index costs and saves on each store: node bench/index.js [memory|SQLite|Redis|Postgres…]
// CPU is this process's own. A server's share shows in the wall time.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { openMemory } from "../dist/index.js";
import { cpuNow, median, report } from "./measure.js";
import { buildModules, importModules } from "./modules.js";
import { scratchFolder } from "./scratch-folder.js";
import { printTable } from "./table.js";

const [SHORT, LONG, LONGEST] = [1000, 50_000, 100_000];
const [RUNS, TURNS, APPENDS] = [5, 300, 3000];
const QUERY = "tidy ticket TF-33";

async function measure(work) {
  const [cpu, wall] = [cpuNow(), performance.now()];
  await work();
  return { cpu: cpuNow() - cpu, wall: performance.now() - wall };
}

/** The index is no part of the package's API, so it comes from the separate modules. */
const importInternals = () =>
  importModules("indexes/search-index", "log/log", "log/heads", "search/index-terms", "stores/open-store", "index");

/** What a new process measures: a whole search, or the index's part of one, without the ranking and the excerpts. */
const FIRST = {
  async search(source, id) {
    const thread = await (await openMemory(source)).getThread(id);
    return measure(() => thread.search(QUERY));
  },
  async lookup(source, id) {
    const { SearchIndex, Log, readHead, indexTerms, openStore } = await importInternals();
    const store = await openStore(source);
    const head = await readHead(store, id);
    const query = { terms: [...indexTerms(QUERY)], through: Number(id), limit: 2048, purpose: "search" };
    return measure(() => new SearchIndex(store, console.error).find(new Log(store, head), head, query));
  },
};

if (process.argv[2] === "--first") {
  console.log(JSON.stringify(await FIRST[process.argv[3]](...process.argv.slice(4))));
  process.exit();
}

const { conversation } = await import("./workload.js");
const { startPostgres, startRedis } = await import("../test/support/servers.js");
const root = scratchFolder();

await buildModules();
const internals = await importInternals();
const { SearchIndex, Log, readHead, indexTerms, openStore } = internals;

async function sqlite() {
  const source = `sqlite:${root}/threads.db`;
  const sizes = async () => {
    const { DatabaseSync } = await import("@photostructure/sqlite");
    const database = new DatabaseSync(`${root}/threads.db`);
    const sql = "SELECT sum(pgsize) AS total, sum(pgsize * (name LIKE '%search%')) AS indexed FROM dbstat";
    return database.prepare(sql).get();
  };
  return { source, sizes };
}

async function redis() {
  const server = await startRedis({ config: { appendonly: "no", save: "" } });
  const script = `local sizes = {0, 0}
    for _, key in ipairs(redis.call('KEYS', 'threadfold:thread:*')) do
      for _, name in ipairs(redis.call('HKEYS', key)) do
        local size = #name + redis.call('HSTRLEN', key, name)
        sizes[1] = sizes[1] + size
        if name:find('/index') then sizes[2] = sizes[2] + size end
      end
    end
    return sizes`;
  const sizes = async () => {
    const [total, indexed] = (await server.cli("EVAL", script, "0")).split("\n");
    return { total, indexed };
  };
  return { source: server.url, sizes, remove: server.remove };
}

async function postgres() {
  const server = await startPostgres();
  const sql = `SELECT sum(size) AS total, sum(size) FILTER (WHERE relname LIKE 'search%') AS indexed
    FROM pg_class, pg_total_relation_size(oid) AS size WHERE relnamespace = 'threadfold'::regnamespace AND relkind = 'r'`;
  return { source: server.url, sizes: async () => (await server.sql(sql))[0], remove: server.remove };
}

const STORES = { memory: async () => ({ source: "memory:" }), SQLite: sqlite, Redis: redis, Postgres: postgres };
const MESSAGES = conversation(LONGEST);
const REQUESTS = MESSAGES.filter(({ role }) => role === "user").map(({ content }) => content);
const COMMENTS = MESSAGES.slice(0, 3000).flatMap(({ content }) => content?.match(/(?<=\/\*\* ).{80,}/g) ?? []);

/** About 30 terms: a request that names a file and a ticket, or a sentence from a comment in the source. */
function termsOfTurn(turn, length) {
  const request = REQUESTS[(turn * 7919) % Math.floor((REQUESTS.length * length) / LONGEST)];
  return [...indexTerms(turn % 2 ? request : COMMENTS.slice(turn, turn + 2).join(" "))].slice(0, 30);
}

async function fill(memory, id, length, step = 1000) {
  const thread = await memory.createThread({ id });
  for (let from = 0; from < length; from += step)
    await thread.append(MESSAGES.slice(from, Math.min(length, from + step)));
  await thread.idle();
}

async function measureTurns(store, length) {
  const head = await readHead(store, String(length));
  const [index, log] = [new SearchIndex(store, console.error), new Log(store, head)];
  const run = async (first) => {
    const asked = Array.from({ length: TURNS }, (_, turn) => termsOfTurn(first + turn, length));
    const { cpu, wall } = await measure(async () => {
      for (const terms of asked)
        await index.find(log, head, { terms, through: length - 100, limit: 256, purpose: "turn" });
    });
    return `${(cpu / TURNS).toFixed(2)} (${(wall / TURNS).toFixed(2)})`;
  };
  const one = await measure(() =>
    index.find(log, head, { terms: termsOfTurn(0, length), through: length - 100, limit: 256, purpose: "turn" }),
  );
  return {
    "First turn": `${one.cpu.toFixed(1)} (${one.wall.toFixed(1)})`,
    [`Next ${TURNS}`]: await run(1),
    [`${TURNS} more`]: await run(TURNS + 1),
    "Words seen before": await run(1),
  };
}

async function measureAppends(memory) {
  const { follow } = SearchIndex.prototype;
  const costs = { without: [], with: [] };
  for (let run = 0; run < 6; run++) {
    SearchIndex.prototype.follow = run % 2 ? follow : () => {};
    costs[run % 2 ? "with" : "without"].push((await measure(() => fill(memory, `appends-${run}`, APPENDS, 1))).cpu);
    await memory.delete({ thread: `appends-${run}` });
  }
  return [costs.without, costs.with].map((cpus) => (median(cpus) / APPENDS).toFixed(2));
}

function reportFirst(work, name, source) {
  const results = { [SHORT]: [], [LONG]: [] };
  const script = fileURLToPath(import.meta.url);
  for (let run = 0; run < RUNS; run++)
    for (const length of [SHORT, LONG])
      results[length].push(JSON.parse(execFileSync(process.execPath, [script, "--first", work, source, `${length}`])));
  const medians = (key) => [LONG, SHORT].map((length) => median(results[length].map((result) => result[key])));
  const [cpu, wall] = [medians("cpu"), medians("wall")];
  const detail = `${cpu.map((ms) => ms.toFixed(1)).join(" and ")} ms of CPU, ${wall.map(Math.round).join(" and ")} ms in all`;
  report(`${name}: a new process's first ${work} of 50,000 messages, against 1,000`, cpu[0] / cpu[1], 2, detail);
}

const [turns, writes] = [[], []];
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STORES)) {
  const { source, sizes, remove } = await STORES[name]();
  try {
    const store = await openStore(source);
    const memory = await internals.openMemory(store, { onEvent: console.error });
    const [without, withIndex] = await measureAppends(memory);
    for (const length of [SHORT, LONG]) await fill(memory, String(length), length);
    const { total, indexed } = (await sizes?.()) ?? {};
    if (sizes) for (const work of Object.keys(FIRST)) reportFirst(work, name, source);
    const { wall } = await measure(() => fill(memory, String(LONGEST), LONGEST));
    for (const length of [SHORT, LONGEST])
      turns.push({ Store: name, Messages: length, ...(await measureTurns(store, length)) });
    const deletion = await measure(() => memory.delete({ thread: String(LONGEST) }));
    writes.push({
      Store: name,
      "An append, ms of CPU": without,
      "With the index": withIndex,
      "Storing 100,000, s": (wall / 1000).toFixed(0),
      "Deleting them, s": (deletion.wall / 1000).toFixed(1),
      "Size added": sizes
        ? `${Math.round((100 * indexed) / (total - indexed))}% (${Math.round(indexed / 1e6)} MB)`
        : "",
    });
    await memory.close();
  } finally {
    await remove?.();
  }
}
printTable("Finding a turn's 30 terms: ms of CPU (and in all)", turns);
printTable("Writing", writes);
