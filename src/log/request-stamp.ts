import { type Place, type RequestStamp, tipAt } from "./records.js";

/**
 * Identifies the last request that was built at `place`, to be stored with its reply. It leaves out usage that was
 * reported later.
 */
export function stampAt(place: Place): RequestStamp | undefined {
  const { terms, usage } = place;
  const isEarlier = usage !== undefined && usage.seq < tipAt(place);
  return terms && { terms: terms.number, usage: isEarlier ? { ...usage, rises: undefined } : undefined };
}
