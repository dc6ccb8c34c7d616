// The events of OpenAI's Responses API. Each item arrives whole when it is done, so only a message's text deltas are
// tracked.
import { isList, isObject, type JsonObject, listOf, objectOf } from "../../core/json.js";
import { dropTrailing, joinText, type ReplyAssembler } from "./assembler.js";

interface Item {
  readonly value: JsonObject;
  /** The content of a message that is not done, by its index. */
  readonly parts?: Map<unknown, JsonObject>;
}

const isUnfinished = ({ value, parts }: Item): boolean =>
  parts !== undefined || value.status === "incomplete" || value.status === "in_progress";

function finishItem(item: Item, isCutOff: boolean): JsonObject[] {
  const { value, parts } = item;
  if (!parts && !(isCutOff && isUnfinished(item))) return [value];
  if (value.type !== "message") return [];
  const content = parts ? [...parts.values()] : listOf(value.content);
  return content.length > 0 ? [{ ...value, status: isCutOff ? "incomplete" : "completed", content }] : [];
}

export function assembleResponses(): ReplyAssembler {
  let items = new Map<unknown, Item>();
  /** The key of the item that was added last, until it is done. Some servers do not number their items. */
  let open: unknown;
  let stopReason: unknown;

  const addResponse = ({ output, status, incomplete_details }: JsonObject, fallback?: string): void => {
    if (status === "in_progress" || status === "queued") return;
    stopReason = objectOf(incomplete_details).reason ?? status ?? fallback;
    // Not every server repeats the items at the end.
    if (isList(output) && output.length > 0)
      items = new Map(output.filter(isObject).map((value, at) => [at, { value }]));
  };
  const addText = (event: JsonObject, empty: JsonObject, field: string): void => {
    const { parts } = items.get(event.output_index ?? open) ?? {};
    const part = parts?.get(event.content_index) ?? empty;
    parts?.set(event.content_index, { ...part, [field]: joinText(part[field], event.delta) });
  };
  return {
    add(event) {
      switch (event.type) {
        case "response.output_item.added":
          open = event.output_index ?? items.size;
          return void items.set(open, { value: objectOf(event.item), parts: new Map() });
        case "response.output_item.done":
          items.set(event.output_index ?? open ?? items.size, { value: objectOf(event.item) });
          open = undefined;
          return;
        case "response.output_text.delta":
          return addText(event, { type: "output_text", annotations: [] }, "text");
        case "response.refusal.delta":
          return addText(event, { type: "refusal" }, "refusal");
        case "response.completed":
        case "response.incomplete":
        case "response.failed":
          return addResponse(objectOf(event.response), event.type.replace("response.", ""));
        default:
          if (isList(event.output)) addResponse(event);
      }
    },
    stopReason: () => stopReason,
    held: () => [...items.values()].map(({ value, parts }) => [value, [...(parts?.values() ?? [])]]),
    messages(isCutOff) {
      const finished = [...items.values()].flatMap((item) => finishItem(item, isCutOff));
      // Reasoning is rejected without the item that followed it.
      return dropTrailing(finished, ({ type }) => type === "reasoning");
    },
  };
}
