import { ERASED } from "../../core/erase-text.js";
import { type JsonObject, listOf, objectOf, stringOf, without } from "../../core/json.js";
import { type Message, mapParts, type Part } from "../../core/message.js";
import { isForOtherVendor, type Target } from "../codec.js";
import { bindsReasoning, claudeVersion } from "../model-names.js";
import { bodyRepair, dropped, type Repair } from "../repair/repair.js";
import { BASE_RULES, FEWEST_RULES, type Rules } from "../rules.js";
import { repairMarkers } from "./cache-markers.js";
import { asBlocks } from "./write.js";

/** Clients and gateways also call Claude by a family's name alone, and Bedrock by a profile's ARN. */
const isClaude = (model: string): boolean => /claude|anthropic|opus|sonnet|haiku|fable|mythos|^arn:/i.test(model);

export function rules(target: Target): Rules {
  if (isForOtherVendor(target, isClaude)) return { ...FEWEST_RULES, prompt: "outside", resultsTogether: "preferred" };
  const { model, body, converted } = target;
  const version = claudeVersion(model);
  const hasLongWindow = version !== undefined && version >= 4.6;
  return {
    ...BASE_RULES,
    prompt: "outside",
    laterSystem: converted || (version !== undefined && version < 4.8) ? "nowhere" : "before-reply",
    opening: "user",
    // A request for a compaction gets a summary, and not a reply.
    refusesFinalReply: version !== undefined && version >= 4.6 && !body?.compaction,
    refusesBlankText: true,
    refusesBlankReply: true,
    refusesJoinedReasoning: true,
    bindsReasoning: bindsReasoning(model),
    needsObjectArguments: true,
    resultsTogether: "preferred",
    idPattern: "^[a-zA-Z0-9_-]+$",
    maxBytes: 32_000_000,
    maxImages: hasLongWindow ? 600 : 100,
    maxSidePixels: 8000,
    largeImages: { sidePixels: 2000, maxImages: 20 },
  };
}

function findFault(part: Part): string | undefined {
  if (part.type === "reasoning" && !part.signature) return "a thinking block has no signature";
  if (part.raw?.type === "compaction" && part.raw.content === "") return "a compaction block is empty";
  return undefined;
}

export function repair(messages: readonly Message[], target: Target, repairs: Repair[]): readonly Message[] {
  if (isForOtherVendor(target, isClaude)) return messages;
  return messages.map((message) =>
    mapParts(message, (part) => {
      const fault = findFault(part);
      if (fault) repairs.push(dropped(message, part, fault));
      return fault ? undefined : part;
    }),
  );
}

const isBlank = (block: unknown): boolean => stringOf(objectOf(block).text)?.trim() === "";

/** Whether the request continues a turn of tool calls whose opening thinking was replaced by the erasure marker. */
function continuesErasedTurn(body: JsonObject): boolean {
  const messages = listOf(body.messages).map(objectOf);
  const hasResult = ({ content }: JsonObject) =>
    asBlocks(content).some((block) => objectOf(block).type === "tool_result");
  const turn = messages.slice(messages.findLastIndex((message) => message.role === "user" && !hasResult(message)) + 1);
  const [opening] = asBlocks(turn.find(({ role }) => role === "assistant")?.content);
  return objectOf(opening).text === ERASED && turn.some(hasResult);
}

export function repairBody(original: JsonObject, target: Target, repairs: Repair[]): JsonObject {
  if (isForOtherVendor(target, isClaude)) return original;
  let body = original;
  if (body.tools === null) {
    repairs.push(bodyRepair("tools", "the list of tools is null", "removed it"));
    body = without(body, "tools");
  }
  if (asBlocks(body.system).some(isBlank)) {
    repairs.push(bodyRepair("system", "the system prompt has a blank block", "dropped the block"));
    const system = asBlocks(body.system).filter((block) => !isBlank(block));
    body = system.length > 0 ? { ...body, system } : without(body, "system");
  }
  // With manual thinking, a turn of calls must open with thinking. But context editing may require thinking to stay on.
  if (objectOf(body.thinking).type === "enabled" && !body.context_management && continuesErasedTurn(body)) {
    repairs.push(bodyRepair("thinking", "the thinking that opened this turn was erased", "turned it off for the turn"));
    body = without(body, "thinking");
  }
  return repairMarkers(body, repairs);
}
