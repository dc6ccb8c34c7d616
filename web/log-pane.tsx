import { useEffect, useRef } from "preact/hooks";
import { type Answer, useAnswer, useLatest } from "./api.js";
import { Await, Badge, Card, Handle, Pager, Scroll } from "./parts.js";
import { linkWith, type Place } from "./place.js";
import { dateTime, formatCount } from "./words.js";

type Page = Answer<"log">;

const INDEXING = "Searching. The first search of a long thread builds its index, which can take half a minute.";

function Rows({
  id,
  page: { rows },
  seq,
  isLast,
}: {
  id: string;
  page: Page;
  seq: string | undefined;
  isLast: boolean;
}) {
  const { data: standings, error } = useAnswer("standings", { id, seqs: rows.map((row) => row.seq).join() });
  const list = useRef<HTMLOListElement>(null);
  // The reasons come later, and change the height of the rows.
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>(seq || !isLast ? "[aria-current]" : "li:last-child");
    list.current?.parentElement?.scrollTo({ top: row ? row.offsetTop - 80 : 0 });
  }, [seq, isLast, standings]);
  // The link that led here from a search has gone, and the keyboard's place with it.
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current] > a");
    if (document.activeElement === document.body) row?.focus({ preventScroll: true });
  }, []);
  const isMissing = seq !== undefined && !rows.some((row) => String(row.seq) === seq);
  return (
    <>
      {error && <p class="error">{error}</p>}
      {isMissing && (
        <p class="error" role="alert">
          <Handle handle={`#${seq}`} /> is not in the log. If a rewind took it out, its handle still opens it.
        </p>
      )}
      <ol class="rows log" ref={list}>
        {rows.map((row, at) => {
          const { state, reason } = standings?.[at] ?? {};
          return (
            <li key={row.seq} class={state} aria-current={String(row.seq) === seq || undefined}>
              <Handle handle={`#${row.seq}`} />
              <span class="role" title={dateTime(row.at)}>
                {row.role}
              </span>
              <span class="excerpt">{row.excerpt}</span>
              {state && <Badge kind={state} />}
              {reason && <span class="reason">Why: {reason}</span>}
            </li>
          );
        })}
      </ol>
    </>
  );
}

function Hits({ id, query }: { id: string; query: string }) {
  return (
    <Await asked={useAnswer("search", { id, query })} waiting={INDEXING}>
      {(hits) => (
        <ol class="rows hits">
          {hits.length === 0 && <li class="quiet">Nothing matches. Try other words, or a whole path or id.</li>}
          {hits.map(({ seq, handle, excerpt }) => (
            <li key={seq}>
              <Handle handle={handle} /> {excerpt}{" "}
              <a href={linkWith({ seq: String(seq), page: undefined, query: undefined })}>Show in the log</a>
            </li>
          ))}
        </ol>
      )}
    </Await>
  );
}

/** Words are searched for, a message is gone to, and a part or a range is opened. */
function find(form: HTMLFormElement): void {
  const text = String(new FormData(form).get("query")).trim();
  const [handle, seq, more] = /^#(\d{1,15})([.-]\d{1,15})?$/.exec(text) ?? [];
  location.hash = linkWith(more ? { handle } : { seq, page: undefined, query: seq || text === "" ? undefined : text });
}

export function LogPane({
  id,
  place,
  states,
}: {
  id: string;
  place: Place;
  states: Answer<"summary">["states"] | undefined;
}) {
  const { query, page, seq } = place;
  const asked = useAnswer("log", { id, page, seq });
  const latest = useLatest(asked);
  const box = useRef<HTMLInputElement>(null);
  const counts = Object.entries(states ?? {}).filter(([, count]) => count > 0);
  return (
    <Card
      title="Log"
      note={
        <span class="quiet small">{counts.map(([state, count]) => `${formatCount(count)} ${state}`).join(" · ")}</span>
      }
    >
      <div class="tools">
        <search>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              find(event.currentTarget);
            }}
          >
            <input
              ref={box}
              type="search"
              name="query"
              aria-label="Search"
              placeholder="Search, or go to #42"
              defaultValue={query}
            />
          </form>
        </search>
        {query !== undefined ? (
          <a href={linkWith({ query: undefined })} onClick={() => box.current?.focus()}>
            Back to the log
          </a>
        ) : (
          latest && (
            <Pager
              label="Pages of the log"
              {...latest}
              onPage={(to) => location.assign(linkWith({ page: String(to), seq: undefined }))}
            />
          )
        )}
      </div>
      <Scroll label="Messages of the log">
        {query !== undefined ? (
          <Hits id={id} query={query} />
        ) : (
          <Await asked={asked}>
            {(data) => <Rows key={data.page} id={id} page={data} seq={seq} isLast={page === undefined} />}
          </Await>
        )}
      </Scroll>
    </Card>
  );
}
