import type { JsonObject } from "../../core/json.js";
import type { Format } from "../codec.js";
import type { ReplyAssembler } from "../replies/assembler.js";

/** An error that the proxy itself returns. */
export interface HttpFault {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

/** An error in the form that one provider's clients expect. */
export interface ErrorReply {
  readonly body: JsonObject;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Finds the usage in a whole reply, or in one event of a stream. A later event's figures replace an earlier one's. */
export type UsageReader = (event: JsonObject) => unknown;

/** One call of a model, expressed as a request in a format that can be fitted. */
export interface ModelCall {
  readonly format: Format;
  readonly request: JsonObject;
  /** Present if the model is named outside `request`, such as in the URL. */
  readonly model?: string;
  /** Present if the call itself sets the model's window. */
  readonly window?: number;
  /** Whether the server accepts any history, so that repair alone is no reason to change a request. */
  readonly acceptsAnyHistory?: boolean;
  /** Turns the fitted request back into the endpoint's own body. Absent if they are the same. */
  toBody?(fitted: JsonObject): JsonObject;
  readonly usageIn: UsageReader;
  /**
   * Creates an assembler for the reply, as messages of `format`. It outlives the request, so it must not keep a
   * reference to it.
   */
  readonly assemble: () => ReplyAssembler;
}

/** Why a body at an endpoint holds nothing to fit. */
export type NoCall = "no-model-call" | "unknown-body" | "history-on-server";

/** What a proxy must know of one route of a provider's HTTP API, beyond the format of its requests. */
export interface Endpoint {
  /** Matches the route's path. Its capture group, if it has one, is the model's name. */
  readonly path: RegExp;
  /** Whether the body is whatever the model behind the route takes, which need not even be JSON. */
  readonly takesAnyBody?: boolean;
  /** `model` is the one that the path names. */
  readCall(body: JsonObject, model: string | undefined): ModelCall | NoCall;
  writeError(fault: HttpFault): ErrorReply;
}
