import { listOf, stringOf } from "../core/json.js";
import { RedisConnection } from "./redis-connection.js";
import {
  checkFormatVersion,
  isAfter,
  LAYOUT_VERSION,
  type OpenOptions,
  type Store,
  type StoreListing,
  type StoreWrite,
  storeNotFound,
} from "./store.js";

const FORMAT_KEY = "threadfold:format";

/** A thread is one hash, so all of it is written, renewed and expired together. Records have a slash in their names. */
const threadKey = (thread: string): string => `threadfold:thread:{${thread}}`;
const valuesKey = (project: string): string => `threadfold:values:{${project}}`;

/**
 * All index keys share one hash tag. A member is `thread project`, because an expired thread's project can no longer be
 * read.
 */
const EXPIRY_KEY = "threadfold:{index}:expiry";
const listKey = (project?: string): string =>
  `threadfold:{index}:${project === undefined ? "all" : `project:${project}`}`;

/** A space sorts before every character of an id, so members sort as their threads do. */
const indexMember = (thread: string, project: string): string => `${thread} ${project}`;

/** The first write is the only one that Redis may refuse for want of memory, so the script cannot stop halfway. */
const buildWrite = (check: string): string => `
  local found = redis.call('HGET', KEYS[1], 'revision') or ''
  ${check}
  for at = 4, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 1]) end
  if ARGV[3] == '' then redis.call('PERSIST', KEYS[1]) else redis.call('PEXPIRE', KEYS[1], ARGV[3]) end
  return 1`;

const WRITE = buildWrite("if found ~= ARGV[1] then return 0 end");

/** Another writer has changed the thread, perhaps after our first try applied. Returning false could store it twice. */
const UNKNOWN =
  "return redis.error_reply('ERR the connection was lost, and the change may or may not have been stored')";

/** For a write that may have been run. If it was, it is made again, so that WAIT covers it on this connection. */
const WRITE_AGAIN = buildWrite(`if found ~= ARGV[1] and found ~= ARGV[2] then ${UNKNOWN} end`);

/** For a deletion that may have been run. It must not take a new thread with the same id. */
const DELETE_AGAIN = `
  local found = redis.call('HGET', KEYS[1], 'revision')
  if found and found ~= ARGV[1] then ${UNKNOWN} end
  redis.call('UNLINK', KEYS[1])
  return ARGV[1] ~= '' and 1 or 0`;

const DELETE_IF_EXPIRED = `
  local expiresAt = tonumber(redis.call('HGET', KEYS[1], 'expiresAt') or '')
  if expiresAt and expiresAt <= tonumber(ARGV[1]) then redis.call('UNLINK', KEYS[1]) end`;

const INDEX = `
  redis.call('ZADD', KEYS[1], 'GT', ARGV[2], ARGV[1])
  redis.call('ZADD', KEYS[2], 'GT', ARGV[2], ARGV[1])
  if ARGV[3] == '' then redis.call('ZREM', KEYS[3], ARGV[1]) else redis.call('ZADD', KEYS[3], ARGV[3], ARGV[1]) end`;

const UNINDEX = "for at = 1, 3 do redis.call('ZREM', KEYS[at], ARGV[1]) end";

/** How long until we check whether a newly indexed thread was really created. */
const RECHECK_MS = 60_000;

const REPLICATED = { isReplicated: true };

const evaluate = (source: string, keys: readonly string[], values: readonly string[]): string[] =>
  ["EVAL", source, String(keys.length)].concat(keys, values);

export async function openRedisStore(url: string, { shown, create, warn }: OpenOptions): Promise<Store> {
  const { redis, risks } = await RedisConnection.open(url, warn);
  const send = (name: string, key: string, ...values: readonly (string | number)[]) =>
    redis.send(key, [name, key, ...values.map(String)]);
  const script = (
    source: string,
    keys: readonly [string, ...string[]],
    values: readonly string[],
    isReplicated = false,
  ) => redis.send(keys[0], evaluate(source, keys, values), { isReplicated });
  try {
    const found = await send("GET", FORMAT_KEY);
    if (found !== null) checkFormatVersion(found, "The Redis store");
    else if (create) await send("SET", FORMAT_KEY, LAYOUT_VERSION, "NX");
    // The version is the first key to be evicted, because it is the least used.
    else if ((await send("EXISTS", listKey())) === 0) throw storeNotFound(shown);
  } catch (error) {
    redis.close();
    throw error;
  }

  for (const risk of risks) warn(risk);

  const readFields = async (thread: string, names: readonly string[]) =>
    listOf(await redis.send(threadKey(thread), ["HMGET", threadKey(thread), ...names])).map(stringOf);
  const index = (
    thread: string,
    { project, order, expiresAt }: Pick<StoreWrite, "project" | "order" | "expiresAt">,
    isReplicated = false,
  ) =>
    script(
      INDEX,
      [listKey(), listKey(project), EXPIRY_KEY],
      [indexMember(thread, project), String(order), String(expiresAt ?? "")],
      isReplicated,
    );

  /**
   * Makes the index agree with the thread. After removing an entry it checks again, in case the thread was being
   * created.
   */
  async function reconcile(thread: string, project: string, isOut = false): Promise<void> {
    const [owner, order, expiresAt] = await readFields(thread, ["project", "order", "expiresAt"]);
    if (owner === project)
      await index(thread, { project, order: Number(order), expiresAt: expiresAt ? Number(expiresAt) : undefined });
    else if (!isOut) {
      await script(UNINDEX, [listKey(), listKey(project), EXPIRY_KEY], [indexMember(thread, project)]);
      await reconcile(thread, project, true);
    }
  }

  async function listing(member: string, order: number): Promise<StoreListing | undefined> {
    const [thread = "", project = ""] = member.split(" ");
    const [head, owner] = await readFields(thread, ["head", "project"]);
    if (head !== undefined && owner === project) return { thread, order, head };
    await reconcile(thread, project);
    return undefined;
  }

  return {
    readHead: async (thread) => (await readFields(thread, ["head"]))[0],
    readRecords: readFields,
    async write(thread, write) {
      const { expected, revision, head, records, project, order, expiresAt } = write;
      // In a cluster the index is on another node. It goes first too, so that a crash cannot leave a thread unlisted.
      if (expected === undefined) await index(thread, { project, order: 0, expiresAt: Date.now() + RECHECK_MS }, true);
      const fields = Object.entries({
        revision,
        head,
        project,
        order: String(order),
        expiresAt: String(expiresAt ?? ""),
      });
      const lifeMs = expiresAt === undefined ? "" : String(Math.max(1, expiresAt - Date.now()));
      const [key, values] = [threadKey(thread), [expected ?? "", revision, lifeMs, ...[...records, ...fields].flat()]];
      const repeat = evaluate(WRITE_AGAIN, [key], values);
      const isWritten = (await redis.send(key, evaluate(WRITE, [key], values), { ...REPLICATED, repeat })) === 1;
      // The write has succeeded whatever happens here. A stale index only sorts the thread too low, until its next
      // write.
      if (isWritten) await index(thread, write).catch(() => {});
      return isWritten;
    },
    async list({ project, after, limit }) {
      const listings: StoreListing[] = [];
      for (let mark = after, size = limit + 1; listings.length < limit; size *= 2) {
        const flat = listOf(
          await send(
            "ZREVRANGEBYSCORE",
            listKey(project),
            mark?.order ?? "+inf",
            "-inf",
            "WITHSCORES",
            "LIMIT",
            0,
            size,
          ),
        );
        const members = Array.from({ length: flat.length / 2 }, (_, at) => {
          const member = String(flat[2 * at]);
          return { member, thread: member.split(" ")[0] ?? "", order: Number(flat[2 * at + 1]) };
        }).filter((found) => isAfter(found, mark));
        for (const found of await Promise.all(members.map(({ member, order }) => listing(member, order))))
          if (found) listings.push(found);
        if (flat.length < 2 * size) break;
        mark = members.at(-1) ?? mark;
      }
      return listings.slice(0, limit);
    },
    async delete(thread) {
      const [key, [project, revision = ""]] = [threadKey(thread), await readFields(thread, ["project", "revision"])];
      const repeat = evaluate(DELETE_AGAIN, [key], [revision]);
      const isDeleted = (await redis.send(key, ["UNLINK", key], { ...REPLICATED, repeat })) === 1;
      if (project !== undefined) await reconcile(thread, project);
      return isDeleted;
    },
    async deleteExpired(now, limit) {
      const members = listOf(await send("ZRANGEBYSCORE", EXPIRY_KEY, "-inf", now, "LIMIT", 0, limit));
      const sweep = async (member: unknown): Promise<void> => {
        const [thread = "", project = ""] = String(member).split(" ");
        await script(DELETE_IF_EXPIRED, [threadKey(thread)], [String(now)]);
        await reconcile(thread, project);
      };
      await Promise.all(members.map(sweep));
      return members.length === limit;
    },
    readValue: async (project, key) => stringOf(await send("HGET", valuesKey(project), key)),
    async writeValue(project, key, text) {
      const hash = valuesKey(project);
      await redis.send(hash, text === undefined ? ["HDEL", hash, key] : ["HSET", hash, key, text], REPLICATED);
    },
    async listValues(project) {
      const flat = listOf(await send("HGETALL", valuesKey(project))).map(String);
      return new Map(flat.flatMap((key, at) => (at % 2 === 0 ? [[key, flat[at + 1] ?? ""] as const] : [])));
    },
    close: async () => redis.close(),
  };
}
