// What a request had of one message, why, and what would have kept it, in plain words.
import type { Answer } from "./api.js";
import { LongText } from "./marked-text.js";
import { Handle } from "./parts.js";
import { linkToRequest } from "./place.js";
import { isSimulated, type ShownThread } from "./shown-thread.js";
import { dateTime, describeCause, formatCount } from "./words.js";

type Trace = Answer<"trace">;
type Request = Answer<"request">;
type Kind = Trace["remains"][number]["kind"];

const REMNANTS: Readonly<Record<Kind, { phrase: string; title: string }>> = {
  clip: { phrase: "a clip of it", title: "The clip" },
  stub: { phrase: "a stub in its place", title: "The stub" },
  digest: { phrase: "what the digest says about it", title: "In the digest" },
  summary: { phrase: "a model's summary that covers it", title: "The summary" },
  recall: { phrase: "a recalled passage of it", title: "Recalled" },
};

/** A longer remnant starts closed, so that the cause below it can be seen, unless it has a word of the search. */
const SHOWN_CHARS = 2500;

const LIST = new Intl.ListFormat("en");

function describeVerdict({ state, remains, isLater }: Trace, { reply, isReconstruction }: Request): string {
  const had = reply
    ? `For reply #${reply.seq}, the model ${isReconstruction ? "would have had" : "had"}`
    : "In the next request, the model gets";
  if (state === "whole") return `${had} all of it.`;
  if (state === "absent")
    return `${had} nothing of it: ${isLater ? "it came later" : "it is on another branch, so the client did not send it"}.`;
  const phrases = new Set(remains.map(({ kind }) => REMNANTS[kind].phrase));
  if (phrases.size > 0) return `${had} only ${LIST.format(phrases)}.`;
  return state === "clipped" ? `${had} only some of its parts.` : `${had} nothing of it.`;
}

function Cause({ trace: { state, reason, compaction }, thread }: { trace: Trace; thread: ShownThread }) {
  if (!compaction)
    return reason ? (
      <p>
        It was {state} without a compaction: {reason}.
      </p>
    ) : null;
  const { number, cause, at, seq, reply } = compaction;
  const [before, verb] = isSimulated(thread, seq)
    ? ["Simulated compaction", state]
    : ["Compaction", at ? state : `is due, and will leave`];
  return (
    <p>
      <a href={linkToRequest(reply)}>
        {before} {number}
      </a>{" "}
      {verb} it{verb !== state && ` ${state}`}, after #{seq}
      {at && !isSimulated(thread, seq) && ` on ${dateTime(at)}`}, because {describeCause(cause)}
      {reason && reason !== describeCause(cause) && `: ${reason}`}.
    </p>
  );
}

function Remedies({ remedy, seq, budget }: { remedy: NonNullable<Trace["remedy"]>; seq?: number; budget?: number }) {
  const { canPin, maxToolOutputTokens } = remedy;
  return (
    <>
      <h3>What would have kept it whole</h3>
      <ul class="advice">
        {canPin ? (
          <li>
            A pin: add {seq} to <code>policy.pinned</code>, or append such a message with <code>pinned: true</code>.
          </li>
        ) : (
          <li>Pinning would not help: the message is too large for this budget.</li>
        )}
        {remedy.budget !== undefined && (
          <li>
            A budget of {formatCount(remedy.budget)} tokens
            {budget !== undefined && `, in place of ${formatCount(budget)}`}.
          </li>
        )}
        {maxToolOutputTokens !== undefined && (
          <li>
            A <code>policy.maxToolOutputTokens</code> of {formatCount(maxToolOutputTokens)}.
          </li>
        )}
      </ul>
    </>
  );
}

interface TraceProps {
  readonly trace: Trace;
  readonly request: Request;
  readonly thread: ShownThread;
}

export function TraceOfMessage({ trace, request, thread }: TraceProps) {
  const { message, state, remains, remedy, lostWords, agentCompactedAt } = trace;
  return (
    <div class="trace">
      {message && (
        <blockquote>
          <Handle handle={`#${message.seq}`} /> <span class="role">{message.role}</span> {message.excerpt}
        </blockquote>
      )}
      <p class={`verdict ${state}`} role="status">
        {describeVerdict(trace, request)}
        {lostWords.length > 0 && ` That leaves out ${LIST.format(lostWords.map((word) => `“${word}”`))}.`}
      </p>
      {!request.reply && <p class="quiet small">To see what it had for an earlier reply, pick one below.</p>}
      {agentCompactedAt !== undefined && (
        <p class="notice">
          In the real session, the agent compacted its own history after #{agentCompactedAt}, and may have lost it then.
          See the overview.
        </p>
      )}
      {remains.map(({ kind, text, words }, at) => (
        <div key={`${request.reply?.seq} ${at}`} class="remnant">
          {kind !== remains[at - 1]?.kind && <span class="role">{REMNANTS[kind].title}</span>}
          <LongText text={text} words={words} startsOpen={words.length > 0 || text.length < SHOWN_CHARS} />
        </div>
      ))}
      {(trace.compaction ?? trace.reason) && <h3>Why</h3>}
      <Cause trace={trace} thread={thread} />
      {remedy && <Remedies remedy={remedy} seq={message?.seq} budget={request.budget} />}
    </div>
  );
}
