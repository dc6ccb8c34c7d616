import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { type Answer, useAnswer, useLatest } from "./api.js";
import { Hits } from "./hits.js";
import { Await, Badge, Card, Handle, Pager, Scroll, SkipLink } from "./parts.js";
import { goWith, linkToRequest, linkToTrace, linkWith, type Place } from "./place.js";
import { Rows } from "./rows.js";
import { SearchBox } from "./search-box.js";
import { requestVersion, type ShownThread } from "./shown-thread.js";
import { dateTime, formatCount } from "./words.js";

type Page = Answer<"log">;

interface Shown {
  readonly thread: ShownThread;
  readonly place: Place;
}

function Missing({ seq, otherTip }: { seq: string; otherTip: number | undefined }) {
  return (
    <p class="error" role="alert">
      #{seq} is not in the log{otherTip === undefined ? "." : " of this branch. "}
      {otherTip !== undefined && <a href={linkWith({ tip: String(otherTip) })}>Show the branch that has it</a>}
    </p>
  );
}

function Lines({ thread, place, page: { rows, otherTip } }: Shown & { page: Page }) {
  const { seq, reply, trace } = place;
  const seqs = rows.map((row) => row.seq).join();
  const fetched = useAnswer("standings", { ...thread.address, reply, seqs }, requestVersion(thread, reply));
  const standings = useLatest(fetched);
  const bySeq = new Map(standings?.map((standing) => [standing.seq, standing]));
  const list = useRef<HTMLOListElement>(null);
  // The reasons come later, and change the height of the rows.
  useLayoutEffect(() => {
    const isAtEnd = (seq ?? place.page ?? reply) === undefined;
    const row = list.current?.querySelector<HTMLElement>(isAtEnd ? "li:last-child" : "[aria-current]");
    list.current?.parentElement?.scrollTo({ top: row ? row.offsetTop - 80 : 0 });
  }, [seq, standings === undefined]);
  useEffect(() => {
    const region = list.current?.parentElement;
    const top = list.current?.querySelector<HTMLElement>(`[data-seq="${Number(reply)}"]`)?.offsetTop;
    const isHidden = region && top && (top < region.scrollTop || top > region.scrollTop + region.clientHeight - 20);
    if (isHidden && seq === undefined) region.scrollTo({ top: top - region.clientHeight / 2 });
  }, [reply, standings]);
  // The search hit that had the focus has been removed, so the focus moves to the current row.
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current] > a");
    if (document.activeElement === document.body) row?.focus({ preventScroll: true });
  }, []);
  return (
    <>
      {seq !== undefined && !rows.some((row) => String(row.seq) === seq) && <Missing seq={seq} otherTip={otherTip} />}
      <Rows kind="log" listRef={list}>
        {rows.map((row) => {
          const { state, reason, isRecalled } = bySeq.get(row.seq) ?? {};
          const isCurrent = String(row.seq) === (seq ?? reply ?? trace);
          return (
            <li key={row.seq} class={state} data-seq={row.seq} aria-current={isCurrent || undefined}>
              <Handle handle={`#${row.seq}`} />
              <span class="role" title={dateTime(row.at)}>
                {row.role}
              </span>
              <span class="excerpt">{row.excerpt}</span>
              <span class="row">
                {row.role === "assistant" && (
                  <a class="small" href={linkToRequest(row.seq)} aria-label={`The request before #${row.seq}`}>
                    request
                  </a>
                )}
                {isRecalled && <Badge kind="recalled" />}
                {state && (
                  <a href={linkToTrace(row.seq)} title="What the model has of it, and why">
                    <Badge kind={state} />
                  </a>
                )}
              </span>
              {reason && <span class="reason">Why: {reason}</span>}
            </li>
          );
        })}
      </Rows>
    </>
  );
}

export function LogPane({ thread, place, states }: Shown & { states: Answer<"request">["states"] | undefined }) {
  const { query, page, seq, reply } = place;
  const showsHits = query !== undefined && (seq ?? page) === undefined;
  const wanted = { ...thread.address, page, seq: seq ?? reply };
  const fetched = useAnswer("log", showsHits ? undefined : wanted, thread.info.revision);
  const latest = useLatest(fetched);
  const counts = Object.entries(states ?? {}).filter(([, count]) => count > 0);
  const note = counts.map(([state, count]) => `${formatCount(count)} ${state}`).join(" · ");
  return (
    <Card
      title="Log"
      id="content"
      note={<span class="quiet small">{note && reply ? `Before #${reply}: ${note}` : note}</span>}
    >
      <SkipLink to="context">Skip to the context</SkipLink>
      <div class="tools">
        <SearchBox place={place} placeholder="Search, or go to #42" />
        {query !== undefined && (
          <a href={linkWith(showsHits ? { query: undefined, hits: undefined } : { seq: undefined, page: undefined })}>
            {showsHits ? "Back to the log" : "Back to the hits"}
          </a>
        )}
        {!showsHits && latest && (
          <Pager label="Pages of the log" {...latest} onPage={(to) => goWith({ page: String(to), seq: undefined })} />
        )}
      </div>
      {showsHits ? (
        <Hits place={place} version={thread.info.epoch} />
      ) : (
        <Scroll label="Messages of the log">
          <Await fetched={fetched.error ? fetched : { data: latest }}>
            {(data) => <Lines key={data.page} thread={thread} place={place} page={data} />}
          </Await>
        </Scroll>
      )}
    </Card>
  );
}
