import { listOf } from "../core/json.js";

type Ask = (...command: string[]) => Promise<unknown>;

/**
 * Returns a warning for each setting that can lose acknowledged writes. A managed server may hide its settings. See
 * https://redis.io/docs/latest/operate/oss_and_stack/management/persistence/
 */
export async function findRedisRisks(ask: Ask): Promise<string[]> {
  const [persistence, memory, sync] = await Promise.all(
    [ask("INFO", "persistence"), ask("INFO", "memory"), ask("CONFIG", "GET", "appendfsync")].map((answer) =>
      answer.catch(() => undefined),
    ),
  );
  const [, policy = "noeviction"] = /^maxmemory_policy:([\w-]+)/m.exec(String(memory)) ?? [];
  const [, appendfsync = "always"] = listOf(sync);
  const risks: string[] = [];
  if (/^aof_enabled:0/m.test(String(persistence)))
    risks.push(
      "Redis has appendonly no, so a crash loses the messages since its last snapshot. Set appendonly yes and appendfsync always.",
    );
  else if (appendfsync !== "always")
    risks.push(
      `Redis has appendfsync ${appendfsync}, so a crash can lose the newest messages. Set appendfsync always.`,
    );
  if (policy !== "noeviction")
    risks.push(
      `Redis has maxmemory-policy ${policy}, so it may evict whole threads when it is full. Set maxmemory-policy noeviction.`,
    );
  return risks;
}
