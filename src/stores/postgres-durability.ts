import type { Rows } from "./postgres-pool.js";

/**
 * Any role can see that a standby is connected. A subscriber on a logical slot is no failover target, so it is ignored.
 */
const SETTINGS = `SELECT current_setting('synchronous_commit') AS commit, current_setting('synchronous_standby_names') AS names,
  EXISTS (SELECT FROM pg_stat_replication WHERE pid NOT IN (
    SELECT active_pid FROM pg_replication_slots WHERE slot_type = 'logical' AND active)) AS has_standby`;

/** Returns a warning for each setting that can lose acknowledged writes. A managed server may hide its settings. */
export async function findPostgresRisks(query: (sql: string) => Promise<Rows>): Promise<string[]> {
  const [{ commit, names, has_standby } = {}] = await query(SETTINGS).catch((): Rows => []);
  if (commit === "off")
    return ["Postgres has synchronous_commit off, so a crash can lose the newest messages. Set it to on."];
  if (!has_standby || (names !== "" && commit !== "local")) return [];
  return [
    "Postgres does not wait for its standby, so a failover to that can lose the newest messages. Set synchronous_standby_names, and synchronous_commit to on.",
  ];
}
