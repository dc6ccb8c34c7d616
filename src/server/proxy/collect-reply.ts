import { isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { measure } from "../../core/values.js";
import { type CutOff, type ReplyAssembler, readStopReason } from "../../formats/replies/assembler.js";
import { MAX_EVENT_CHARS } from "./split-events.js";

/**
 * A stream is many times the size of its reply, so the limit applies to the assembled reply, measured at this interval.
 */
const MEASURE_EVERY_CHARS = 2 ** 20;

const TOO_LARGE = `It is over ${MAX_EVENT_CHARS / 2 ** 20} MB.`;

interface CollectedReply {
  readonly messages: readonly JsonObject[];
  readonly cutOff?: CutOff;
}

export interface ReplyCollector {
  /** Takes the text of an event, and returns its value. */
  add(json: string, isWhole?: boolean): unknown;
  /** Discards the reply, because the rest of it cannot be read. */
  giveUp(fault: unknown): void;
  /** Returns the reply, or throws the error that stopped it from being read. */
  finish(hasFailed: boolean): CollectedReply;
}

/** Feeds an assembler within a limit on its size. It runs beside the client's stream, so only `finish` throws. */
export function collectReply(assemble: () => ReplyAssembler): ReplyCollector {
  let assembler: ReplyAssembler | undefined = assemble();
  let fault: unknown;
  let [unmeasured, hasEnded] = [0, false];
  const giveUp = (error: unknown): void => {
    assembler = undefined;
    fault ??= error;
  };
  return {
    add(json, isWhole) {
      const event = tryParseJson(json);
      hasEnded ||= isWhole === true || json === "[DONE]";
      if (!assembler || !isObject(event)) return event;
      try {
        assembler.add(event);
        unmeasured += json.length;
        if (unmeasured < MEASURE_EVERY_CHARS) return event;
        unmeasured = 0;
        if (measure(assembler.held(), "reply", Number.POSITIVE_INFINITY) > MAX_EVENT_CHARS)
          giveUp(new Error(TOO_LARGE));
      } catch (error) {
        giveUp(error);
      }
      return event;
    },
    giveUp,
    finish(hasFailed) {
      if (!assembler) throw fault;
      const reason = assembler.stopReason();
      const unexplained = hasFailed ? "error" : hasEnded ? undefined : "connection";
      const cutOff = reason == null ? unexplained : readStopReason(reason);
      return { messages: assembler.messages(cutOff !== undefined), cutOff };
    },
  };
}
