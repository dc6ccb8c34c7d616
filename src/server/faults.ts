import { type ErrorCode, messageOf, ThreadfoldError } from "../core/errors.js";
import type { HttpFault } from "../formats/endpoints/endpoint.js";

/** An error that only the server raises, with its own status and code. */
export class HttpError extends Error implements HttpFault {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Clients retry a 409 and a 5xx, and nothing else here. */
const STATUSES: Readonly<Record<ErrorCode, number>> = {
  invalid_input: 400,
  invalid_config: 400,
  cannot_fit: 400,
  thread_full: 400,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  store_too_new: 500,
  store_damaged: 500,
  summary_failed: 500,
  embedding_failed: 500,
  archive_failed: 500,
  store_unavailable: 503,
};

export function toHttpFault(error: unknown): HttpFault {
  const message = messageOf(error);
  if (error instanceof HttpError) return { status: error.status, code: error.code, message };
  if (!(error instanceof ThreadfoldError))
    return { status: 500, code: "internal", message: `An unexpected error (${message}). Please report it.` };
  return { status: STATUSES[error.code], code: error.code, message };
}
