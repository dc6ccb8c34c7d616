import { objectOf } from "../../core/json.js";
import { assembleAnthropic } from "../replies/anthropic.js";
import type { Endpoint, UsageReader } from "./endpoint.js";

/** The error `type` for each status that has a specific one. */
const ERROR_TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
};

export const anthropicUsageIn: UsageReader = ({ usage, message }) => usage ?? objectOf(message).usage;

export const anthropic: Endpoint = {
  path: /(?:^|\/v1)\/messages$/,
  readCall: (request) => ({ format: "anthropic", request, usageIn: anthropicUsageIn, assemble: assembleAnthropic }),
  writeError: ({ status, message }) => ({
    body: {
      type: "error",
      error: { type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), message },
    },
  }),
};
