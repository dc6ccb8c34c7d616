// https://docs.langchain.com/oss/javascript/langchain/short-term-memory
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, trimMessages } from "@langchain/core/messages";
import { sum } from "../../measure.js";
import { callsOf, inputOf, isSystem, splitPrompt, textOf } from "../chat.js";
import { countMessage, once } from "../count.js";

function toLangChain(message, id) {
  const fields = { id, content: message.content ?? "" };
  if (isSystem(message)) return new SystemMessage(fields);
  if (message.role === "user") return new HumanMessage(fields);
  if (message.role === "tool") return new ToolMessage({ ...fields, tool_call_id: message.tool_call_id });
  const tool_calls = callsOf(message).map((call) => ({ id: call.id, name: call.function.name, args: inputOf(call) }));
  return new AIMessage({ ...fields, tool_calls });
}

/** `includeSystem` keeps only the first message, so a prompt of several becomes one. */
function withOnePrompt(messages) {
  const [prompt, rest] = splitPrompt(messages);
  return prompt.length < 2 ? messages : [{ role: "system", content: prompt.map(textOf).join("\n") }, ...rest];
}

export function open({ room, timed, startOn }) {
  const originals = [];
  // `trimMessages` copies each message, and counts each many times. So counts are remembered, by id.
  const countById = once((id) => countMessage(originals[id]));
  const options = {
    maxTokens: room,
    tokenCounter: (messages) => sum(messages, ({ id }) => countById(id)),
    strategy: "last",
    includeSystem: true,
    startOn,
    endOn: ["human", "tool"],
  };
  let state = [];
  async function next(added) {
    const messages = originals.length === 0 ? withOnePrompt(added) : added;
    state = state.concat(messages.map((message) => toLangChain(message, String(originals.push(message) - 1))));
    // The guide's middleware replaces the state with what is left, which is far quicker than trimming the whole history.
    // A lone prompt that was cut comes back as `undefined`.
    state = (await timed(() => trimMessages(state, options))).filter(Boolean);
    return state.map(({ id }) => originals[id]);
  }
  function save() {
    const saved = state;
    return () => {
      state = saved;
    };
  }
  return { next, save };
}
