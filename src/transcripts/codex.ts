import {
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  scalarText,
  stringOf,
  withoutUndefined,
} from "../core/json.js";
import { ABANDONED, COMPACTION, type LeaveOut, type LogKind, type LogReader, toMilliseconds } from "./log-reader.js";

/** Codex sends its environment and project notes in the user's role. They do not start a turn. */
function startsTurn({ role, content }: JsonObject): boolean {
  const text = stringOf(objectOf(listOf(content)[0]).text) ?? "";
  return scalarText(role).toLowerCase() === "user" && !/^(<[a-z_]+>|# AGENTS\.md)/.test(text);
}

function open(leaveOut: LeaveOut): LogReader {
  const items: JsonObject[] = [];
  const times: number[] = [];
  /** Where each turn starts in `items`. */
  const starts: number[] = [];
  let model: string | undefined;
  let instructions: string | undefined;

  const addItem = (item: JsonObject): void => {
    const isBareReasoning = item.type === "reasoning" && !item.encrypted_content && listOf(item.summary).length === 0;
    if (isBareReasoning) leaveOut("empty reasoning item");
    else if (item.type === "compaction") leaveOut(COMPACTION);
    else if (item.type === "function_call_output" && isObject(item.output))
      items.push({ ...item, output: item.output.content });
    else if (item.type !== "ghost_snapshot") {
      if (startsTurn(item)) starts.push(items.length);
      items.push(item);
    }
  };
  const rollBack = (turns: number): void => {
    if (turns >= 1) leaveOut(ABANDONED, items.splice(starts.splice(-turns)[0] ?? items.length).length);
  };
  return {
    add(record) {
      const payload = objectOf(record.payload);
      if (record.type === "response_item") addItem(payload);
      else if (record.type === "compacted") leaveOut(COMPACTION);
      else if (record.type === "turn_context") model = stringOf(payload.model) ?? model;
      else if (record.type === "session_meta")
        instructions ??= stringOf(objectOf(payload.base_instructions).text) ?? stringOf(payload.instructions);
      else if (payload.type === "thread_rolled_back") rollBack(numberOf(payload.num_turns) ?? 0);
      if (times.length < items.length) times.push(toMilliseconds(record));
      times.length = items.length;
    },
    finish: () => ({
      format: "openai-responses",
      body: withoutUndefined({ model, instructions, input: items }),
      times,
    }),
  };
}

export const codex: LogKind = {
  name: "Codex",
  recognises: ({ type, payload }) => isObject(payload) && (type === "session_meta" || type === "response_item"),
  open,
};
