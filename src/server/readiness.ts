import type { Memory } from "../threads/index.js";
import { useStore } from "../threads/internal.js";

/** Nothing is ever stored under this name. */
const PROBE = "threadfold-readiness";

/**
 * Returns a check that throws unless the store answers. With `mustWrite` it removes a value that is not there, which
 * changes nothing and which a read-only replica refuses. Checks that overlap share one try, because they need no token.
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
