// The events of ConverseStream, as typed in the AWS SDK's `ConverseStreamOutput`. Each is recognised by its fields.
import { isObject, type JsonObject, listOf, objectOf, stringOf, tryParseJson } from "../../core/json.js";
import { dropTrailing, joinText, type ReplyAssembler } from "./assembler.js";

interface Block {
  readonly start: JsonObject;
  text?: string;
  /** The text of a call's input. */
  json?: string;
  reasoning?: JsonObject;
  image?: JsonObject;
  readonly citations: unknown[];
  readonly results: unknown[];
  isClosed?: boolean;
}

/** Nova's own stream has each event under its name, where ConverseStream has the name in a header. */
const unwrap = (event: JsonObject): JsonObject =>
  objectOf(event.contentBlockStart ?? event.contentBlockDelta ?? event.contentBlockStop ?? event.messageStop ?? event);

const joinBase64 = (...pieces: unknown[]): string =>
  Buffer.concat(pieces.map((piece) => Buffer.from(stringOf(piece) ?? "", "base64"))).toString("base64");

function addDelta(block: Block, { text, toolUse, toolResult, reasoningContent, citation, image }: JsonObject): void {
  if (text !== undefined) block.text = joinText(block.text, text);
  if (isObject(toolUse)) block.json = joinText(block.json, toolUse.input);
  if (citation !== undefined) block.citations.push(citation);
  for (const result of listOf(toolResult)) block.results.push(result);
  if (isObject(reasoningContent))
    block.reasoning = {
      ...block.reasoning,
      ...reasoningContent,
      text: joinText(block.reasoning?.text, reasoningContent.text),
    };
  const source = objectOf(objectOf(image).source);
  if (image !== undefined)
    block.image = source.bytes === undefined ? source : { bytes: joinBase64(block.image?.bytes, source.bytes) };
}

/** The block in the form that a request needs, or nothing if too little of it arrived. */
function finishBlock(block: Block, isCutOff: boolean): JsonObject[] {
  const { start, text, json, reasoning, citations, isClosed } = block;
  if (isObject(start.toolUse)) {
    const input = json ? tryParseJson(json) : isClosed || !isCutOff ? {} : undefined;
    return input === undefined ? [] : [{ toolUse: { ...start.toolUse, input } }];
  }
  if (reasoning?.redactedContent) return [{ reasoningContent: { redactedContent: reasoning.redactedContent } }];
  if (reasoning) return isCutOff && !reasoning.signature ? [] : [{ reasoningContent: { reasoningText: reasoning } }];
  if (text?.trim()) return [citations.length > 0 ? { citationsContent: { content: [{ text }], citations } } : { text }];
  if (isCutOff && !isClosed) return [];
  if (isObject(start.toolResult)) return [{ toolResult: { ...start.toolResult, content: block.results } }];
  return isObject(start.image) && block.image ? [{ image: { ...start.image, source: block.image } }] : [];
}

export function assembleConverse(): ReplyAssembler {
  const blocks = new Map<unknown, Block>();
  let whole: JsonObject[] | undefined;
  let stopReason: unknown;
  return {
    add(given) {
      const event = unwrap(given);
      const { contentBlockIndex: index, start, delta, output } = event;
      stopReason = event.stopReason ?? stopReason;
      if (output !== undefined) whole = listOf(objectOf(objectOf(output).message).content).filter(isObject);
      if (index === undefined) return;
      const block = blocks.get(index) ?? { start: objectOf(start), citations: [], results: [] };
      blocks.set(index, block);
      if (delta !== undefined) addDelta(block, objectOf(delta));
      else if (start === undefined) block.isClosed = true;
    },
    stopReason: () => stopReason,
    held: () => whole ?? [...blocks.values()],
    messages(isCutOff) {
      const streamed = [...blocks.values()];
      // At the output limit, the last call is closed like any other, even if none of its input had arrived.
      if (isCutOff && stopReason && streamed.at(-1)?.start.toolUse && !streamed.at(-1)?.json) streamed.pop();
      const content = whole ?? streamed.flatMap((block) => finishBlock(block, isCutOff));
      const isLoose = ({ toolUse }: JsonObject) =>
        isCutOff && isObject(toolUse) && (whole !== undefined || toolUse.type === "server_tool_use");
      return [{ role: "assistant", content: dropTrailing(content, isLoose) }];
    },
  };
}
