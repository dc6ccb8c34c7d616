import { ThreadfoldError } from "../core/errors.js";
import { openRequest } from "../formats/request.js";
import type { Memory, Thread, ThreadOptions } from "../threads/index.js";
import type { Times } from "./log-reader.js";
import type { Transcript } from "./read-transcript.js";

/** A message that has no time of its own takes that of the one before it. */
function filled(times: Times): number[] | undefined {
  let last = times.find(Number.isFinite);
  if (last === undefined) return undefined;
  return times.map((time) => {
    last = Number.isFinite(time) ? time : last;
    return last ?? time;
  });
}

/** Makes a thread of a transcript, with its body and its times. If that fails, there is no thread. */
export async function importTranscript(
  memory: Memory,
  { input, log }: Transcript,
  options: ThreadOptions,
): Promise<Thread> {
  const {
    body,
    history,
    historyKey,
    codec: { format },
  } = openRequest(input, options.format);
  if (history.length === 0)
    throw new ThreadfoldError("invalid_input", "It holds no messages, so there is nothing to import.");
  const thread = await memory.createThread({ ...options, format, body: body && { ...body, [historyKey]: [] } });
  try {
    await thread.append(history, { format, at: filled(log?.times ?? []) });
    return thread;
  } catch (error) {
    await memory.delete({ thread: thread.id });
    throw error;
  }
}
