import type { Rules } from "../formats/rules.js";
import type { Meter } from "../tokens/meter.js";
import type { Summary } from "./digest/summary.js";
import type { FullPolicy } from "./policy.js";

/** Everything that the planner's decisions depend on, besides the history. */
export interface Setting {
  /** The budget less the system prompt and tools. */
  readonly room: number;
  readonly policy: FullPolicy;
  readonly meter: Meter;
  readonly limits: Pick<Rules, "maxBytes" | "maxImages" | "largeImages">;
  /** The request has the recall tool, so the digest may mention it. */
  readonly canRecall: boolean;
  readonly summary?: Summary;
}

/** With the same meter and limits, a plan that was made under one setting holds for any other with the same key. */
export const planKeyOf = ({ room, policy, canRecall }: Setting): string => JSON.stringify([room, policy, canRecall]);
