// A head says how many records each lane has, and readers loop over that many. If damage turned a count into billions, they
// would run out of memory before they found a record missing. So a large count is first checked against the store.

/** A loop over this many missing records still fails quickly. Few threads have as many, so few pay for the check. */
const TRUSTED_COUNT = 100_000;

/** These counts have no numbered records. */
const BARE_COUNTERS = ["update", "reply"];

type Counts = Readonly<Record<string, number>>;

/** Whether the store has records for each count that is far above its value in `trusted`. `read` reads records by name. */
export async function areCountsPlausible(
  counts: Counts,
  trusted: Counts,
  read: (names: readonly string[]) => Promise<(string | undefined)[]>,
): Promise<boolean> {
  for (const [lane, count] of Object.entries(counts)) {
    if (count <= (trusted[lane] ?? 0) + TRUSTED_COUNT || BARE_COUNTERS.includes(lane)) continue;
    // Either is enough. One may be damaged, and a branch has no record while it is the current one.
    const texts = await read([`${lane}/${count}`, `${lane}/${count - 1}`]);
    if (texts.every((text) => text === undefined)) return false;
  }
  return true;
}
