import {
  edit,
  isAnchor,
  isCall,
  isReasoning,
  isSetting,
  isText,
  type Message,
  promptLength,
  textPart,
} from "../../core/message.js";
import type { Rules } from "../rules.js";
import { dropped, type Repair, repairAt } from "./repair.js";

const SYSTEM_LABEL = "[System message]";
const FILLERS = { opening: "[The conversation begins.]", user: "[Continue.]", assistant: "Noted." };

function filler(kind: keyof typeof FILLERS, at: Message, fault: string, repairs: Repair[]): Message {
  const role = kind === "assistant" ? kind : "user";
  const parts = [textPart(FILLERS[kind])];
  repairs.push({ ...repairAt(at, undefined, fault, `added a short ${role} message`), added: parts });
  return { seq: at.seq, role, from: "threadfold", parts };
}

function asUserMessage(message: Message, repairs: Repair[]): Message {
  const label = textPart(SYSTEM_LABEL);
  const parts = [label, ...message.parts.filter(isText)];
  const repair = repairAt(message, undefined, "a system message is not allowed here", "sent it as a user message");
  repairs.push({ ...repair, removed: message.parts, added: parts });
  return edit(message, { role: "user", from: "system", parts });
}

/** A reply that stops at a provider's own tool is paused, and may be sent back unchanged. */
const isPaused = (message: Message): boolean => message.parts.at(-1)?.type === "opaque";

/** Finds the runs of system messages that only change settings. These are allowed anywhere. */
function findFreeSettings(messages: readonly Message[]): Set<Message> {
  const free = new Set<Message>();
  let run: Message[] = [];
  for (const message of [...messages, undefined]) {
    if (message?.role === "system") run.push(message);
    else if (run.length > 0) {
      if (run.every(isSetting)) for (const setting of run) free.add(setting);
      run = [];
    }
  }
  return free;
}

/** Delays each run of system messages until the user has finished, because such a run must be followed by a reply. */
function delayUntilReply(messages: readonly Message[], repairs: Repair[]): Message[] {
  const placed: Message[] = [];
  const free = findFreeSettings(messages);
  let waiting: Message[] = [];
  const release = (): void => {
    const [first] = waiting;
    const last = placed.at(-1);
    if (first && last?.role === "assistant" && !isPaused(last))
      placed.push(filler("user", first, "a system message does not follow a user turn", repairs));
    for (const message of waiting) placed.push(message);
    waiting = [];
  };
  for (const [at, message] of messages.entries()) {
    const previous = messages[at - 1];
    // A setting is no longer allowed anywhere if a delayed system message will end up next to it.
    if (free.has(message) && waiting.length === 0) {
      placed.push(message);
      continue;
    }
    if (message.role === "system" && !placed.every(isSetting)) {
      waiting.push(message);
      continue;
    }
    if (message.role === "assistant") release();
    else if (waiting.length > 0 && previous?.role === "system")
      repairs.push(
        repairAt(previous, undefined, "a system message is followed by a user turn", "moved it after that turn"),
      );
    placed.push(message.role === "system" ? asUserMessage(message, repairs) : message);
  }
  release();
  return placed;
}

function placeSystemMessages(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const start = rules.prompt === "outside" ? 0 : promptLength(messages);
  if (rules.laterSystem === "anywhere" || messages.findLastIndex(({ role }) => role === "system") < start)
    return messages;
  if (rules.laterSystem === "before-reply")
    return [...messages.slice(0, start), ...delayUntilReply(messages.slice(start), repairs)];
  return messages.flatMap((message, at) => {
    const endsUserTurn = messages[at - 1]?.role === "user" && (messages[at + 1]?.role ?? "assistant") === "assistant";
    const mayStay = at < start || message.role !== "system" || (rules.laterSystem === "after-user" && endsUserTurn);
    if (mayStay || message.parts.some(isText)) return mayStay ? message : asUserMessage(message, repairs);
    repairs.push(dropped(message, undefined, "a system message with no text is not allowed here"));
    return [];
  });
}

function needsOpening(conversation: readonly Message[], { opening }: Rules): boolean {
  const [first] = conversation;
  if (opening === "anything" || first?.role === "user" || first?.parts.some(isAnchor)) return false;
  if (opening === "user") return true;
  const end = conversation.findIndex(({ role }) => role !== "assistant");
  return conversation.slice(0, end < 0 ? undefined : end).some(({ parts }) => parts.some(isCall));
}

function fillerBetween(before: Message, after: Message, rules: Rules, repairs: Repair[]): Message | undefined {
  if (rules.alternates && before.role === "tool" && after.role === "user")
    return filler("assistant", after, "a user message follows a result", repairs);
  const bothThink = rules.refusesJoinedReasoning && before.parts.some(isReasoning) && after.parts.some(isReasoning);
  if (bothThink && !isPaused(before) && !before.parts.some(isCall) && !before.parts.every(isReasoning))
    return filler("user", after, "two replies with thinking would be joined", repairs);
  return undefined;
}

/** Puts each role where the provider accepts it, adding a short message where one is missing. */
export function repairRoles(original: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const messages = placeSystemMessages(original, rules, repairs);
  const start = promptLength(messages);
  const conversation = messages.slice(start);
  const repaired = messages.slice(0, start);
  const first = conversation[0] ?? messages.at(-1);
  if (first && needsOpening(conversation, rules))
    repaired.push(filler("opening", first, "the conversation does not open with a user turn", repairs));
  for (const message of conversation) {
    const before = repaired.at(-1);
    const between = before && fillerBetween(before, message, rules, repairs);
    if (between) repaired.push(between);
    repaired.push(message);
  }
  return repaired;
}

/** Ends the request on a turn that the model can answer. */
export function repairEnding(messages: readonly Message[], rules: Rules, repairs: Repair[]): readonly Message[] {
  const last = messages.at(-1);
  if (!last && rules.allowsEmptyHistory) return messages;
  if (!last) return [filler("opening", { seq: 1, role: "user", parts: [] }, "there is no turn to answer", repairs)];
  if (!rules.refusesFinalReply || last.role !== "assistant" || isPaused(last) || last.raw?.prefix === true)
    return messages;
  return [...messages, filler("user", last, "the request ends with a reply, which this model refuses", repairs)];
}
