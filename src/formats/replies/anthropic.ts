// The events of Anthropic's Messages API, as typed in its SDK's `RawMessageStreamEvent`.
import { isObject, type JsonObject, listOf, objectOf, scalarText, tryParseJson, without } from "../../core/json.js";
import { dropTrailing, joinText, type ReplyAssembler } from "./assembler.js";

interface Block {
  value: JsonObject;
  /** The text of a call's input. */
  json: string;
  isClosed: boolean;
}

function addDelta(block: Block, delta: JsonObject): void {
  const { value } = block;
  if (delta.type === "input_json_delta") block.json = joinText(block.json, delta.partial_json);
  else if (delta.type === "citations_delta")
    block.value = { ...value, citations: [...listOf(value.citations), delta.citation] };
  else if (delta.type === "signature_delta") block.value = { ...value, signature: delta.signature };
  else {
    // For text, thinking and a compaction, each delta has the name of the field that it adds to.
    const pieces = Object.entries(without(delta, "type")).filter(([, piece]) => typeof piece === "string");
    block.value = { ...value, ...Object.fromEntries(pieces.map(([key, piece]) => [key, joinText(value[key], piece)])) };
  }
}

const isCall = ({ type }: JsonObject): boolean => scalarText(type).endsWith("tool_use");

/** The block in the form that a request needs, or nothing if too little of it arrived. */
function finishBlock({ value, json, isClosed }: Block, isCutOff: boolean): JsonObject[] {
  if (json !== "") {
    const input = tryParseJson(json);
    return isObject(input) ? [{ ...value, input }] : [];
  }
  if (!isCutOff) return [value];
  if (value.type === "text") return scalarText(value.text ?? "").trim() === "" ? [] : [value];
  return (value.type === "thinking" ? value.signature : isClosed) ? [value] : [];
}

export function assembleAnthropic(): ReplyAssembler {
  const blocks = new Map<unknown, Block>();
  let stopReason: unknown;
  const addMessage = ({ content, stop_reason }: JsonObject): void => {
    for (const [at, value] of listOf(content).filter(isObject).entries())
      blocks.set(at, { value, json: "", isClosed: true });
    stopReason = stop_reason ?? undefined;
  };
  return {
    add(event) {
      const block = blocks.get(event.index);
      if (event.type === "content_block_start")
        blocks.set(event.index, { value: objectOf(event.content_block), json: "", isClosed: false });
      else if (event.type === "content_block_delta" && block) addDelta(block, objectOf(event.delta));
      else if (event.type === "content_block_stop" && block) block.isClosed = true;
      else if (event.type === "message_start") addMessage(objectOf(event.message));
      else if (event.type === "message_delta") stopReason = objectOf(event.delta).stop_reason ?? stopReason;
      else if (event.type === "message_stop") stopReason ??= "end_turn";
      else if (event.content !== undefined) addMessage(event);
    },
    stopReason: () => stopReason,
    held: () => [...blocks.values()],
    messages(isCutOff) {
      const all = [...blocks.values()];
      const last = all.at(-1);
      // At the output limit, the last call is closed like any other, even if none of its input had arrived.
      if (isCutOff && stopReason && last && isCall(last.value) && last.json === "") all.pop();
      const content = all.flatMap((block) => finishBlock(block, isCutOff));
      // The result of one of the provider's own tools will never come.
      const isUnanswered = (block: JsonObject) => isCutOff && isCall(block) && block.type !== "tool_use";
      return [{ role: "assistant", content: dropTrailing(content, isUnanswered) }];
    },
  };
}
