import type { Memory } from "../threads/index.js";
import { useStore } from "../threads/internal.js";

/** Nothing is ever stored under this name. */
const PROBE = "threadfold-readiness";

/**
 * Returns a check that throws unless the store answers. With `mustWrite` it deletes a value that does not exist, which
 * changes nothing but fails on a read-only replica. Anyone may call `/ready`, so concurrent checks share one query.
 */
export function createReadinessCheck(
  memory: Memory,
  { mustWrite }: { readonly mustWrite: boolean },
): () => Promise<unknown> {
  let trying: Promise<unknown> | undefined;
  const tryStore = () =>
    useStore<unknown>(memory, (store) =>
      mustWrite ? store.writeValue(PROBE, PROBE, undefined) : store.readHead(PROBE),
    );
  return () =>
    (trying ??= tryStore().finally(() => {
      trying = undefined;
    }));
}
