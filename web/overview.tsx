import { type Answer, type Asked, useAnswer } from "./api.js";
import { Breakdown } from "./breakdown.js";
import { Chart } from "./chart.js";
import { Await, Card, Handle, Scroll } from "./parts.js";
import { Quality } from "./quality.js";
import { dollars, formatCount, percent, plural } from "./words.js";

type Summary = Answer<"summary">;
type History = Answer<"requests">;

const PLANNING = "Working out the context. A long thread that has never been sent takes a while; its log is ready now.";

function Figure({ label, value, note }: { label: string; value: string; note: string }) {
  return (
    <div class="card figure">
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong>
        <span class="quiet">{note}</span>
      </dd>
    </div>
  );
}

function sourceOf({ requests }: History): string {
  const reported = requests.filter(({ isReported }) => isReported).length;
  if (reported === 0) return "estimated, as threadfold would send it";
  return reported === requests.length
    ? "as the provider reported"
    : `reported for ${plural(reported, "request")}, the rest estimated`;
}

function Figures({ summary, history }: { summary: Summary; history: History | undefined }) {
  const { tokens, tokensUncut, budget, compactions } = summary;
  const saved = history ? history.cost.uncut - history.cost.sent : 0;
  return (
    <dl class="figures">
      <Figure
        label="Tokens in context"
        value={formatCount(tokens.total)}
        note={
          budget
            ? `${percent(tokens.total, budget)} of a budget of ${formatCount(budget)}`
            : "no budget is set, so nothing is cut"
        }
      />
      <Figure
        label="Tokens in the log"
        value={formatCount(tokensUncut)}
        note={`all kept, through ${plural(compactions, "compaction")}`}
      />
      <Figure
        label="Cache hits"
        value={history ? percent(history.cacheShare) : "…"}
        note={history ? sourceOf(history) : ""}
      />
      <Figure
        label={saved < 0 ? "Extra cost so far" : "Money saved"}
        value={history ? dollars(Math.abs(saved)) : "…"}
        note={history ? `${dollars(history.cost.sent)} of input, against ${dollars(history.cost.uncut)} uncut` : ""}
      />
    </dl>
  );
}

/** What the chart marks, in words and for the keyboard. */
function Compactions({ compactions }: Pick<History, "compactions">) {
  return (
    <details>
      <summary>
        What {compactions.length === 1 ? "the compaction" : `the ${formatCount(compactions.length)} compactions`} cut
      </summary>
      <Scroll label="Compactions">
        <ol class="rows">
          {compactions.toReversed().map(({ number, seq, cause, tokensBefore, tokensAfter, cuts }) => (
            <li key={number}>
              <strong>Compaction {number}</strong> at <Handle handle={`#${seq}`} />, for {cause}:{" "}
              {formatCount(tokensBefore)} → {formatCount(tokensAfter)} tokens of history
              {cuts.map(({ kind, handle, reason }) => (
                <div key={`${kind}${handle}`} class="quiet">
                  {kind} <Handle handle={handle} />: {reason}
                </div>
              ))}
            </li>
          ))}
        </ol>
      </Scroll>
    </details>
  );
}

function Requests({ history, budget }: { history: History; budget: number | undefined }) {
  const { requests, isWhole, compactions, cost } = history;
  if (requests.length === 0)
    return <p class="quiet">No request has been made yet. One follows the user's first message.</p>;
  return (
    <>
      <Chart requests={requests} budget={budget} />
      <p class="quiet small">
        {isWhole ? plural(requests.length, "request") : `The latest ${plural(requests.length, "request")}`}, each at the
        number of its last message. Drag to zoom. The cache hits and money above are for these, at {cost.source}. Uncut
        is the whole history each time, even past the model's window.
      </p>
      {compactions.length > 0 && <Compactions compactions={compactions} />}
    </>
  );
}

export function Overview({ id, summary }: { id: string; summary: Asked<Summary> }) {
  const history = useAnswer("requests", summary.data && { id });
  return (
    <Await asked={summary} waiting={PLANNING}>
      {(data) => (
        <>
          <Figures summary={data} history={history.data} />
          <Card title="Tokens per request">
            <div class="chart-room">
              <Await asked={history}>{(one) => <Requests history={one} budget={data.budget} />}</Await>
            </div>
          </Card>
          <div class="halves">
            <Breakdown summary={data} />
            <Quality id={id} summary={data} isDue={history.data !== undefined || history.error !== undefined} />
          </div>
        </>
      )}
    </Await>
  );
}
