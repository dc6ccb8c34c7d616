import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import type { FitResult } from "../../request/report.js";
import type { ThreadOptions } from "../../threads/index.js";
import type { ReplyDetails } from "./watch-reply.js";

export type Settings = Pick<ThreadOptions, "budget" | "window" | "policy" | "model" | "ttlSeconds">;

/** One fitted version of a request. After an overflow, `shrink` makes the next. */
export interface Attempt extends FitResult<unknown> {
  /** A smaller one, if `refusal` was an overflow and more can be cut. */
  shrink(refusal: unknown): Promise<Attempt | undefined>;
  /** Called with the provider's last error, when there will be no more retries. */
  abandon?(refusal: unknown): Promise<unknown>;
  /** Present if the reply is to be stored. */
  readonly assemble?: ModelCall["assemble"];
  /** Records the reply. This function lives as long as the reply streams, so it must not keep the request alive. */
  record(details: ReplyDetails): Promise<void>;
}
