import type { DigestSettings } from "../digest/input.js";
import type { Rules } from "../formats/rules.js";
import type { FullPolicy } from "./policy.js";

/** Everything that the planner's decisions depend on, besides the history. */
export interface PlanSettings extends DigestSettings {
  readonly policy: FullPolicy;
  readonly limits: Pick<Rules, "maxBytes" | "maxImages" | "maxDocuments" | "largeImages">;
}

/** A plan can be reused under any settings with the same key, provided that the meter and limits are the same. */
export const planKey = ({ room, policy, recallHint }: PlanSettings): string =>
  JSON.stringify([room, policy, recallHint]);
