// https://strandsagents.com/docs/api/typescript/SlidingWindowConversationManager/index.md
import {
  AfterInvocationEvent,
  AfterModelCallEvent,
  BeforeModelCallEvent,
  ContextWindowOverflowError,
  configureLogging,
  Message,
  SlidingWindowConversationManager,
  TextBlock,
  ToolResultBlock,
  ToolUseBlock,
} from "@strands-agents/sdk";
import { sum } from "../../measure.js";
import { callsOf, exchangesOf, inputOf, splitPrompt, textOf } from "../chat.js";
import { countMessage, once } from "../count.js";

// It warns each time that it cannot cut, and the table counts those already.
configureLogging({ debug() {}, info() {}, warn() {}, error: console.error });

/** The manager's own hooks run, in the order of an agent's loop, against a stand-in provider that refuses what is over budget. */
export function open({ room, timed, config }) {
  const hooks = [];
  const agent = { messages: [], addHook: (type, callback) => hooks.push({ type, callback }) };
  const model = { estimateUtilization: (tokens) => tokens / room };
  new SlidingWindowConversationManager(config).initAgent(agent);
  const fire = (type, fields) =>
    timed(async () => {
      const event = { agent, model, ...fields };
      for (const hook of hooks) if (hook.type === type) await hook.callback(event);
      // An agent throws an error that no hook has asked to retry.
      if (event.error && !event.retry) throw event.error;
    });

  const originals = new WeakMap();
  function add([first, ...results]) {
    const uses = callsOf(first).map(
      (call) => new ToolUseBlock({ toolUseId: call.id, name: call.function.name, input: inputOf(call) }),
    );
    // Strands has no role for a later system message. As the user's, it would be kept in place of the real request.
    const role = first.role === "user" ? "user" : "assistant";
    const message = new Message({ role, content: [new TextBlock(textOf(first)), ...uses] });
    originals.set(message, first);
    const content = results.map(
      (result) =>
        new ToolResultBlock({
          toolUseId: result.tool_call_id,
          status: "success",
          content: [new TextBlock(textOf(result))],
        }),
    );
    agent.messages.push(message, ...(content.length > 0 ? [new Message({ role: "user", content })] : []));
  }
  // Results are read back, because the manager shortens them.
  const toChat = once(
    (message) =>
      originals.has(message)
        ? [originals.get(message)]
        : message.content.map(({ toolUseId, content }) => ({
            role: "tool",
            tool_call_id: toolUseId,
            content: content[0].text,
          })),
    new WeakMap(),
  );

  // The provider counts, and reports it as usage or as a refusal. So counting is not in Strands' time.
  const countOnce = once((message) => sum(toChat(message), countMessage), new WeakMap());
  let prompt;
  let promptTokens;
  const tokens = () => promptTokens + sum(agent.messages, countOnce);

  async function next(added) {
    const [opening, rest] = prompt ? [[], added] : splitPrompt(added);
    prompt ??= opening;
    promptTokens ??= sum(prompt, countMessage);
    for (const exchange of exchangesOf(rest)) {
      if (exchange[0].role === "user") await fire(AfterInvocationEvent);
      add(exchange);
    }
    for (;;) {
      await fire(BeforeModelCallEvent, { projectedInputTokens: tokens() });
      if (tokens() <= room) return [...prompt, ...agent.messages.flatMap(toChat)];
      await fire(AfterModelCallEvent, { error: new ContextWindowOverflowError("The request is too long.") });
    }
  }
  function save() {
    const saved = [...agent.messages];
    return () => {
      agent.messages = [...saved];
    };
  }
  return { next, save };
}
