// https://www.postgresql.org/docs/current/mvcc-serialization-failure-handling.html
import { objectOf } from "../core/json.js";
import { sleep } from "../platform/event-loop.js";
import { BrokenConnection, type PostgresPool, type Rows, type Run } from "./postgres-pool.js";
import { StoreTimeout } from "./timeouts.js";

const SERIALIZATION_FAILURE = "40001";
const DEADLOCK = "40P01";
const READ_ONLY = "25006";

const MAX_ROLLBACKS = 20;
const MAX_PAUSE_MS = 200;

/**
 * Our statements are correct at this level, and cannot fail to serialize at it. The server's default may be stricter.
 */
const READ_COMMITTED = "ISOLATION LEVEL READ COMMITTED";

interface Statement {
  readonly sql: string;
  readonly values?: readonly unknown[];
  /** How long to wait with no traffic from the server. Default: the store's deadline. */
  readonly ms?: number;
  /** If true, a broken connection throws `BrokenConnection`, and the statement is not sent again. Default false. */
  readonly mustNotRepeat?: boolean;
}

async function inReadCommitted(run: Run, { sql, values, ms }: Statement): Promise<Rows> {
  await run(`BEGIN ${READ_COMMITTED}`);
  const rows = await run(sql, values, ms).catch(async (error: unknown) => {
    if (!(error instanceof BrokenConnection || error instanceof StoreTimeout)) await run("ROLLBACK");
    throw error;
  });
  await run("COMMIT", [], ms);
  return rows;
}

/** Runs one statement as a transaction. It tries again after a rollback, and once on a new connection after a failover. */
export async function runStatement(pool: PostgresPool, statement: Statement): Promise<Rows> {
  const { sql, values = [], ms, mustNotRepeat } = statement;
  for (let [rollbacks, hasReconnected] = [0, false]; ; ) {
    try {
      // A statement that creates tables must see any that were created while it waited for its lock. Postgres accepts
      // two statements in one query only if it has no parameters.
      if (values.length === 0) return await pool.use((run) => run(`SET TRANSACTION ${READ_COMMITTED}; ${sql}`, [], ms));
      return await pool.use((run) => (rollbacks > 0 ? inReadCommitted(run, statement) : run(sql, values, ms)));
    } catch (error) {
      const { code } = objectOf(error);
      if ((code === SERIALIZATION_FAILURE || code === DEADLOCK) && rollbacks++ < MAX_ROLLBACKS)
        await sleep(Math.random() * Math.min(2 ** rollbacks, MAX_PAUSE_MS));
      else if (!hasReconnected && (code === READ_ONLY || (error instanceof BrokenConnection && !mustNotRepeat))) {
        hasReconnected = true;
        if (code === READ_ONLY) pool.renew();
      } else throw error;
    }
  }
}
