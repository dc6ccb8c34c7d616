import { isList, isObject, type JsonObject, listOf, objectOf } from "../../core/json.js";
import { isStoredPrompt } from "../bedrock-converse/body.js";
import { assembleConverse } from "../replies/bedrock-converse.js";
import type { Endpoint, ErrorReply, HttpFault, UsageReader } from "./endpoint.js";
import { readHostedCall } from "./hosted-call.js";

/** The exceptions that the AWS SDK has classes for. It reads the name from a header. */
const EXCEPTIONS: Readonly<Record<number, string>> = {
  401: "AccessDeniedException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  409: "ConflictException",
  500: "InternalServerException",
};

const writeError = ({ status, message }: HttpFault): ErrorReply => ({
  body: { message },
  headers: {
    "x-amzn-errortype": EXCEPTIONS[status] ?? (status < 500 ? "ValidationException" : "ServiceUnavailableException"),
  },
});

const usageIn: UsageReader = ({ usage }) => usage;

/** Nova's own stream nests its usage, and it has other names for the cached tokens. */
const novaUsageIn: UsageReader = ({ usage, metadata }) => {
  const figures = Object.entries(objectOf(usage ?? objectOf(metadata).usage));
  return Object.fromEntries(figures.map(([name, value]) => [name.replace(/TokenCount$/, "Tokens"), value]));
};

/** Nova's own body is that of Converse, whose blocks have no `type`. */
function isNovaBody({ messages }: JsonObject, model = ""): boolean {
  const hasPlainBlocks = (message: unknown) =>
    listOf(objectOf(message).content).every((block) => isObject(block) && block.type === undefined);
  return /amazon\.nova/.test(model) && isList(messages) && messages.every(hasPlainBlocks);
}

// The model may be an ARN, and not every client encodes the slash in an ARN.
export const bedrockConverse: Endpoint = {
  path: /\/model\/(.{1,500})\/converse(?:-stream)?$/,
  readCall: (request, model) =>
    isStoredPrompt(model, request)
      ? "history-on-server"
      : { format: "bedrock-converse", request, model, usageIn, assemble: assembleConverse },
  writeError,
};

export const bedrockInvoke: Endpoint = {
  path: /\/model\/(.{1,500})\/invoke(?:-with-response-stream)?$/,
  takesAnyBody: true,
  readCall(request, model) {
    if (isStoredPrompt(model, request)) return "history-on-server";
    if (isNovaBody(request, model))
      return { format: "bedrock-converse", request, model, usageIn: novaUsageIn, assemble: assembleConverse };
    return readHostedCall(request, model);
  },
  writeError,
};
