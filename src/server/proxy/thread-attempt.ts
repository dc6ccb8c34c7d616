import { NO_BUDGET } from "../../core/limits.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import { isOverflow } from "../../formats/provider-errors.js";
import type { Thread } from "../../threads/index.js";
import { accessThread, type ResendOptions } from "../../threads/internal.js";
import type { Attempt, Settings } from "./attempt.js";
import { recorderFor } from "./record-reply.js";
import { pickStoredFields } from "./stored-fields.js";

/** The thread takes the settings that the server was given, and keeps its own for those that were left out. */
export async function threadAttempt(
  call: ModelCall,
  settings: Settings & Pick<ResendOptions, "clientRestarts" | "isSideCall" | "checkWanted">,
  thread: Thread,
  isRetry = false,
): Promise<Attempt> {
  const { window, policy, model = null, ttlSeconds, clientRestarts } = settings;
  // A window only sets the default budget, so a budget from an earlier run would override it.
  const budget = settings.budget ?? (window === undefined ? undefined : null);
  settings.checkWanted?.();
  const sent = await accessThread(thread).resend(call.request, {
    format: call.format,
    storable: pickStoredFields,
    update: { budget, window, policy, model, ttlSeconds },
    fallbackBudget: NO_BUDGET,
    isRetry,
    isSideCall: settings.isSideCall,
    clientRestarts,
    checkWanted: settings.checkWanted,
  });
  const { request, report, recover, undoRecovery } = sent;
  return {
    request,
    report,
    async shrink(refusal) {
      return (await recover(refusal)) ? threadAttempt(call, settings, thread, true) : undefined;
    },
    abandon: async (refusal) => isOverflow(refusal) && undoRecovery(),
    assemble: call.assemble,
    record: recorderFor(sent, call.format),
  };
}
