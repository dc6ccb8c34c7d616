// The expensive steps of a model call. They take and return plain data, so that a worker thread can run them too.
import type { IncomingHttpHeaders } from "node:http";
import type { Usage } from "../../formats/usage.js";
import type { Report } from "../../request/report.js";
import type { HangUpFlag } from "./hang-up.js";
import type { Caller } from "./learned-budgets.js";
import type { ThreadAddress } from "./thread-id.js";
import type { Unfitted } from "./unfitted.js";

/** A request to an endpoint whose bodies may hold a conversation. */
export interface Job extends Caller {
  readonly thread?: ThreadAddress;
  /** As it came, compressed or not. */
  readonly body: Uint8Array;
  readonly hangUp: HangUpFlag;
}

/** A request that is to be forwarded as it is. */
export interface Unchanged {
  readonly body: Uint8Array;
  readonly report?: undefined;
  /** Present if it is a model call. */
  readonly unfitted?: Unfitted;
}

export interface Fitted {
  readonly body: Uint8Array;
  /** The body is byte for byte what the client sent. */
  readonly isAsGiven: boolean;
  readonly report: Omit<Report, "changes">;
  readonly isStored: boolean;
  /** Present once a conversation with no thread has been cut. It is the same for each of its turns. */
  readonly opening?: string;
}

export interface Finished {
  readonly usage?: Usage;
  /** Why the reply was not stored. */
  readonly fault?: string;
}

/** The upstream's error reply, as `readRefusal` takes it. */
export type ErrorReply = { readonly status?: number; readonly body?: string } | undefined;

/** `id` names one call, from `open` to `finish`. */
export interface Fitter {
  open(id: number, job: Job): Promise<Fitted | Unchanged>;
  /** A smaller request, if `refusal` was an overflow and more can be cut. */
  shrink(id: number, refusal: ErrorReply): Promise<Fitted | undefined>;
  /** Called with the provider's last error, when there will be no more retries. */
  abandon(id: number, refusal: ErrorReply): Promise<void>;
  /** Called once the upstream has accepted the request. It frees the request, and starts watching the reply. */
  watch(id: number, headers: IncomingHttpHeaders): Promise<void>;
  /** Takes the next bytes of the reply. */
  see(id: number, bytes: Uint8Array): Promise<void>;
  /** Records the reply, if one was watched, and forgets the call. */
  finish(id: number): Promise<Finished>;
}
