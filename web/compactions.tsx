// What the chart marks, in words.
import type { Answer } from "./api.js";
import { LongText } from "./marked-text.js";
import { Badge, Card, Handle, Scroll } from "./parts.js";
import { linkWith } from "./place.js";
import { Rows } from "./rows.js";
import { isSimulated, type ShownThread } from "./shown-thread.js";
import { dateTime, describeCause, formatCount } from "./words.js";

export function Compactions({ history, thread }: { history: Answer<"requests">; thread: ShownThread }) {
  const { compactions, requests } = history;
  const noun = compactions.every(({ seq }) => isSimulated(thread, seq)) ? "simulated compaction" : "compaction";
  const linkToChanges = (after: number): string => {
    const reply = requests.find(({ seq }) => seq >= after)?.reply;
    return linkWith({ tab: "messages", reply: reply?.toString(), show: "changes" });
  };
  return (
    <details>
      <summary>What the {compactions.length === 1 ? noun : `${formatCount(compactions.length)} ${noun}s`} cut</summary>
      <Scroll label="Compactions">
        <Rows kind="compactions">
          {compactions.toReversed().map(({ number, at, seq, cause, tokensBefore, tokensAfter, cuts }) => (
            <li key={number}>
              <a href={linkToChanges(seq)}>Compaction {number}</a>{" "}
              {isSimulated(thread, seq) ? <Badge kind="simulated" /> : !at && <Badge kind="due" />} after{" "}
              <Handle handle={`#${seq}`} />, because {describeCause(cause)}: {formatCount(tokensBefore)} →{" "}
              {formatCount(tokensAfter)} tokens of history
              {cuts.map(({ kind, handle, reason }) => (
                <div key={`${kind}${handle}`} class="quiet">
                  {kind} <Handle handle={handle} />: {reason}
                </div>
              ))}
            </li>
          ))}
        </Rows>
      </Scroll>
    </details>
  );
}

export function AgentCompactions({ compactions }: { compactions: Answer<"agent-compactions"> }) {
  return (
    <Card
      title="The agent's own compactions"
      note={<span class="quiet small">What really happened, as its log tells it</span>}
    >
      <Scroll label="The agent's summaries">
        <Rows kind="compactions">
          {compactions.toReversed().map(({ seq, at, trigger, tokensBefore, tokensAfter, summary, erased }, index) => (
            <li key={compactions.length - index}>
              {seq === 0 ? "Before the log's start" : ["After ", <Handle key="seq" handle={`#${seq}`} />]}
              {[
                trigger && (trigger === "auto" ? "automatic" : "manual"),
                at !== undefined && dateTime(at),
                tokensBefore !== undefined && `from ${formatCount(tokensBefore)} tokens`,
                tokensAfter !== undefined && `to ${formatCount(tokensAfter)} tokens`,
                erased && "its summary was erased",
              ].map((fact) => fact && ` · ${fact}`)}
              {summary !== undefined && <LongText text={summary} />}
            </li>
          ))}
        </Rows>
      </Scroll>
    </Card>
  );
}
