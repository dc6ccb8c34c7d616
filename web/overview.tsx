import { type Answer, type Fetched, useAnswer } from "./api.js";
import { Breakdown } from "./breakdown.js";
import { Chart } from "./chart.js";
import { AgentCompactions, Compactions } from "./compactions.js";
import { Await, Card } from "./parts.js";
import { Quality } from "./quality.js";
import { isSimulated, type ShownThread } from "./shown-thread.js";
import { formatCount, money, percent, plural } from "./words.js";

type Summary = Answer<"summary">;
type History = Answer<"requests">;

const PLANNING =
  "Working out the context. A long thread that has never been sent takes a while. You can read its log in the meantime.";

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

function describeCacheSource({ requests }: History): string {
  const reported = requests.filter(({ isReported }) => isReported).length;
  if (reported === 0) return "estimated, as threadfold would send it";
  return reported === requests.length
    ? "as the provider reported"
    : `reported for ${plural(reported, "request")}, the rest estimated`;
}

const isAllSimulated = (thread: ShownThread, history: History | undefined): boolean =>
  isSimulated(thread, history?.requests.at(-1)?.seq ?? 1);

function Figures({
  summary,
  history,
  isSimulation,
}: {
  summary: Summary;
  history: History | undefined;
  isSimulation: boolean;
}) {
  const { tokens, tokensUncut, budget, compactions } = summary;
  // Rounded first, so that the three sums add up.
  const [sent = 0, uncut = 0] = history
    ? [history.cost.sent, history.cost.uncut].map((sum) => Math.round(100 * sum))
    : [];
  const outcome = uncut < sent ? "Extra cost" : "Money saved";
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
        note={`all kept, through ${plural(compactions, isSimulation ? "simulated compaction" : "compaction")}`}
      />
      <Figure
        label="Cache hits"
        value={history ? percent(history.cacheShare) : "…"}
        note={history ? describeCacheSource(history) : ""}
      />
      <Figure
        label={isSimulation ? `${outcome}, simulated` : outcome}
        value={history ? money(Math.abs(uncut - sent)) : "…"}
        note={history ? `${money(sent)} of input, against ${money(uncut)} uncut` : ""}
      />
    </dl>
  );
}

interface RequestsProps {
  readonly thread: ShownThread;
  readonly history: History;
  readonly budget: number | undefined;
  readonly agentSeqs: readonly number[];
}

function Requests({ thread, history, budget, agentSeqs }: RequestsProps) {
  const { requests, isWhole, compactions, cost } = history;
  if (requests.length === 0)
    return <p class="quiet">No request has been made yet. The first one follows the user's first message.</p>;
  return (
    <>
      <Chart requests={requests} budget={budget} agentSeqs={agentSeqs} isSimulated={isAllSimulated(thread, history)} />
      <p class="quiet small">
        {isWhole ? plural(requests.length, "request") : `The latest ${plural(requests.length, "request")}`}, each
        plotted at the number of its last message. Click one to open it, or use the arrow keys. Drag to zoom, and press
        Escape to zoom out. The cache hits and costs above cover these requests, at {cost.source}. "Uncut" means sending
        the whole history every time, even past the model's window.
      </p>
      {compactions.length > 0 && <Compactions history={history} thread={thread} />}
    </>
  );
}

export function Overview({ thread, summary }: { thread: ShownThread; summary: Fetched<Summary> }) {
  const { address, info } = thread;
  const isImported = info.importedThrough !== undefined;
  const history = useAnswer("requests", summary.data && address, info.revision);
  const { data: agents } = useAnswer("agent-compactions", isImported ? address : undefined, info.revision);
  const agentSeqs = agents?.map(({ seq }) => seq) ?? [];
  return (
    <Await fetched={summary} waiting={PLANNING}>
      {(data) => (
        <>
          <Figures summary={data} history={history.data} isSimulation={isAllSimulated(thread, history.data)} />
          <Card title="Tokens per request">
            <div class="chart-room">
              <Await fetched={history}>
                {(one) => <Requests thread={thread} history={one} budget={data.budget} agentSeqs={agentSeqs} />}
              </Await>
            </div>
          </Card>
          {agents && agents.length > 0 && <AgentCompactions compactions={agents} />}
          <div class="halves">
            <Breakdown summary={data} />
            <Quality thread={thread} summary={data} isDue={history.data !== undefined || history.error !== undefined} />
          </div>
        </>
      )}
    </Await>
  );
}
