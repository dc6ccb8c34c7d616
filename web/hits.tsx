import { useRef } from "preact/hooks";
import { type Answer, toQueryString, useAnswer, useLatest } from "./api.js";
import { MarkedText } from "./marked-text.js";
import { Await, Pager, Scroll } from "./parts.js";
import { goWith, linkTo, linkWith, type Place } from "./place.js";
import { useKeptPosition } from "./position.js";
import { Rows } from "./rows.js";
import { dateTime, formatCount } from "./words.js";

type Found = Answer<"search">;

const INDEXING = "Searching. The first search of a long thread builds its index, which can take half a minute.";

const ROLES = ["user", "assistant", "tool", "system"];

/** A time of day on a date of the reader's calendar, in milliseconds since 1970. */
const timeOn = (date: string | undefined, time: string, shift: number): number | undefined =>
  date === undefined ? undefined : Math.max(0, new Date(`${date}T${time}`).getTime() + shift);

function Filters({ place }: { place: Place }) {
  const set = (name: keyof Place, value: string) => goWith({ [name]: value || undefined, hits: undefined });
  const date = (name: "since" | "until", label: string) => (
    <label>
      {label} <input type="date" value={place[name] ?? ""} onChange={(event) => set(name, event.currentTarget.value)} />
    </label>
  );
  return (
    <div class="filters">
      <select aria-label="Role" value={place.role ?? ""} onChange={(event) => set("role", event.currentTarget.value)}>
        <option value="">Any role</option>
        {ROLES.map((role) => (
          <option key={role}>{role}</option>
        ))}
      </select>
      {date("since", "From")}
      {date("until", "To")}
      <label>
        <input
          type="checkbox"
          checked={place.branches === "all"}
          onChange={(event) => set("branches", event.currentTarget.checked ? "all" : "")}
        />{" "}
        All branches
      </label>
    </div>
  );
}

function describeCount({ count, matches, hasMore }: Found): string {
  if (count === 0) return "Nothing matches. Try other words, fewer filters, or a whole path or id.";
  const found = `${formatCount(matches)} ${matches === 1 ? "match" : "matches"}`;
  if (hasMore) return `${found} or more. Add a word or a filter to reach the rest.`;
  return count > matches ? `${found}, then ${formatCount(count - matches)} nearby or related` : found;
}

function Hit({ hit, place }: { hit: Found["rows"][number]; place: Place }) {
  const { thread, handle, role, at, excerpt, words } = hit;
  const seq = String(hit.seq);
  const link = (changes: Place): string =>
    thread === undefined ? linkWith(changes) : linkTo({ thread, tab: "messages", query: place.query, seq, ...changes });
  return (
    <li aria-current={(thread === undefined && place.trace === seq) || undefined}>
      <div class="row">
        <a class="handle" href={link({ handle })}>
          {handle}
        </a>
        <span class="role">{role}</span>
        {thread !== undefined && (
          <span class="role">in {place.thread === undefined ? thread : `the subagent ${thread}`}</span>
        )}
        <span class="quiet small last">{dateTime(at)}</span>
      </div>
      <div class={words.length === 0 ? "quiet" : undefined}>
        <MarkedText text={excerpt} words={words} />
      </div>
      <div class="row small">
        <a href={link({ trace: seq, show: undefined, part: undefined })}>Did the model have this?</a>
        {role === "assistant" && <a href={link({ reply: seq, part: undefined })}>Its request</a>}
        <a href={link({ seq, page: undefined })}>Show in the log</a>
      </div>
    </li>
  );
}

function List({ found, place, name }: { found: Found; place: Place; name: string }) {
  const list = useRef<HTMLOListElement>(null);
  useKeptPosition(list, name);
  return (
    <Rows kind="hits" listRef={list}>
      {found.rows.map((hit) => (
        <Hit key={`${hit.thread} ${hit.seq}`} hit={hit} place={place} />
      ))}
    </Rows>
  );
}

/** The hits of the search in the address: in its thread, or else in its project. */
export function Hits({ place, version }: { place: Place; version?: unknown }) {
  const { thread, project, query, role, since, until, branches, hits: page } = place;
  const [after, before] = [timeOn(since, "00:00:00", -1), timeOn(until, "23:59:59", 1000)];
  const search = {
    ...(thread === undefined ? { project } : { id: thread }),
    query,
    role,
    after,
    before,
    branches,
    page,
  };
  const fetched = useAnswer(thread === undefined ? "project-search" : "search", search, version);
  const latest = useLatest(fetched);
  return (
    <>
      <Filters place={place} />
      <div class="tools">
        <span role="status">{fetched.data && describeCount(fetched.data)}</span>
        {latest && <Pager label="Pages of the hits" {...latest} onPage={(to) => goWith({ hits: String(to) })} />}
      </div>
      <Scroll label="Hits">
        <Await fetched={fetched} waiting={INDEXING}>
          {(found) => <List found={found} place={place} name={toQueryString(search)} />}
        </Await>
      </Scroll>
    </>
  );
}
