// https://www.postgresql.org/docs/current/mvcc-serialization-failure-handling.html
import { objectOf } from "../core/json.js";
import { sleep } from "../platform/event-loop.js";
import { BrokenConnection, type PostgresPool, type Rows, type Run } from "./postgres-pool.js";
import { Silence } from "./silence.js";

const SERIALIZATION_FAILURE = "40001";
const DEADLOCK = "40P01";
const READ_ONLY = "25006";

const MAX_ROLLBACKS = 20;
const MAX_PAUSE_MS = 200;

/** Our statements are right at this level, and at it they cannot fail to serialize. The server's default may be stricter. */
const READ_COMMITTED = "ISOLATION LEVEL READ COMMITTED";

export interface Statement {
  readonly sql: string;
  readonly values?: readonly unknown[];
  /** How long the server may be silent. Default: the store's deadline. */
  readonly ms?: number;
  /** Whether it must not be sent again once it may have been run. It then throws `BrokenConnection`. Default false. */
  readonly isOnce?: boolean;
}

async function inReadCommitted(run: Run, { sql, values, ms }: Statement): Promise<Rows> {
  await run(`BEGIN ${READ_COMMITTED}`);
  const rows = await run(sql, values, ms).catch(async (error: unknown) => {
    if (!(error instanceof BrokenConnection || error instanceof Silence)) await run("ROLLBACK");
    throw error;
  });
  await run("COMMIT", [], ms);
  return rows;
}

/** Runs one statement as a transaction. It tries again after a rollback, and once on a new connection after a failover. */
export async function runStatement(pool: PostgresPool, statement: Statement): Promise<Rows> {
  const { sql, values = [], ms, isOnce } = statement;
  for (let [rollbacks, hasMoved] = [0, false]; ; ) {
    try {
      // Those that make tables must see what was made while they waited for their lock. Only a text with no values can hold two.
      if (values.length === 0) return await pool.use((run) => run(`SET TRANSACTION ${READ_COMMITTED}; ${sql}`, [], ms));
      return await pool.use((run) => (rollbacks > 0 ? inReadCommitted(run, statement) : run(sql, values, ms)));
    } catch (error) {
      const { code } = objectOf(error);
      if ((code === SERIALIZATION_FAILURE || code === DEADLOCK) && rollbacks++ < MAX_ROLLBACKS)
        await sleep(Math.random() * Math.min(2 ** rollbacks, MAX_PAUSE_MS));
      else if (!hasMoved && (code === READ_ONLY || (error instanceof BrokenConnection && !isOnce))) {
        hasMoved = true;
        if (code === READ_ONLY) pool.renew();
      } else throw error;
    }
  }
}
