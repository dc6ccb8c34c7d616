import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Answer, useAnswer, useFollowedAnswer } from "./api.js";
import { EmptyStore } from "./empty-store.js";
import { Hits } from "./hits.js";
import { Await, Badge, Card } from "./parts.js";
import { linkTo, type Place } from "./place.js";
import { useArrowKeys } from "./rows.js";
import { SearchBox } from "./search-box.js";
import { dateTime, formatCount, percent } from "./words.js";

type Listing = Answer<"threads">["threads"][number];

/** Working out a thread's health takes the server's time, so the rows ask in turn. */
const AT_ONCE = 2;

/** A thread in the list. `depth` counts the parents that it stands under. */
interface Listed extends Listing {
  readonly depth: number;
}

/** Each thread is followed by its subagents. One whose parent is on another page stands alone. */
function nest(threads: readonly Listing[]): Listed[] {
  const isChildOf = (child: Listing, parent: Listing) => child.parent === parent.id;
  const withChildren = (thread: Listing, depth: number): Listed[] => [
    { ...thread, depth },
    ...threads.filter((one) => isChildOf(one, thread)).flatMap((child) => withChildren(child, depth + 1)),
  ];
  return threads
    .filter((one) => !threads.some((other) => isChildOf(one, other)))
    .flatMap((one) => withChildren(one, 0));
}

function Row({ thread, isDue, onDone }: { thread: Listed; isDue: boolean; onDone(id: string): void }) {
  const { id, parent, depth, messageCount, updatedAt } = thread;
  const { data, error } = useAnswer("summary", isDue ? { id } : undefined, updatedAt);
  const isDone = data !== undefined || error !== undefined;
  useEffect(() => void (isDone && onDone(id)), [isDone]);
  return (
    <tr>
      <th scope="row" style={{ paddingLeft: `${18 * depth}px` }}>
        {depth > 0 && <span class="quiet">↳ </span>}
        <a href={linkTo({ thread: id })}>{id === "" ? "(no name)" : id}</a>
        {parent !== undefined && <span class="quiet small"> {depth > 0 ? "subagent" : `subagent of ${parent}`}</span>}
      </th>
      <td class="number">{formatCount(messageCount)}</td>
      <td class="number">
        {data && formatCount(data.tokens.total)}
        {data?.budget && <span class="quiet"> · {percent(data.tokens.total, data.budget)} of budget</span>}
      </td>
      <td>
        {data ? <Badge kind={data.quality.health} /> : <span class={error ? "bad" : "quiet"}>{error ?? "…"}</span>}
      </td>
      <td class="quiet">{dateTime(updatedAt)}</td>
    </tr>
  );
}

function Body({ children }: { children: ComponentChildren }) {
  const body = useRef<HTMLTableSectionElement>(null);
  useArrowKeys(body);
  return <tbody ref={body}>{children}</tbody>;
}

function Projects({ threads, isOne }: { threads: readonly Listing[]; isOne: boolean }) {
  const [done, setDone] = useState<readonly string[]>([]);
  const onDone = (id: string) => setDone((ids) => [...ids, id]);
  const projects = [...new Set(threads.map(({ project }) => project))];
  const groups = projects.map((name) => ({ name, threads: nest(threads.filter(({ project }) => project === name)) }));
  const waiting = groups.flatMap((group) => group.threads.map(({ id }) => id)).filter((id) => !done.includes(id));
  return groups.map(({ name, threads }) => (
    <Card key={name} title={name} note={!isOne && <a href={linkTo({ project: name })}>Search this project</a>}>
      <table class="threads">
        <thead>
          <tr>
            <th>Thread</th>
            <th class="number">Messages</th>
            <th class="number">Tokens in context</th>
            <th>Health</th>
            <th>Updated</th>
          </tr>
        </thead>
        <Body>
          {threads.map((thread) => (
            <Row key={thread.id} thread={thread} isDue={waiting.indexOf(thread.id) < AT_ONCE} onDone={onDone} />
          ))}
        </Body>
      </table>
    </Card>
  ));
}

function Threads({ place: { project, cursor } }: { place: Place }) {
  return (
    <Await fetched={useFollowedAnswer("threads", { project, cursor })}>
      {({ threads, cursor: next }) => (
        <>
          {threads.length > 0 ? (
            <Projects threads={threads} isOne={project !== undefined} />
          ) : (project ?? cursor) === undefined ? (
            <EmptyStore />
          ) : (
            <p class="quiet">There are no threads here.</p>
          )}
          <p class="row">
            {(project ?? cursor) !== undefined && <a href={linkTo({})}>The latest of all projects</a>}
            {next && <a href={linkTo({ project, cursor: next })}>Older threads</a>}
          </p>
        </>
      )}
    </Await>
  );
}

export function ThreadList({ place }: { place: Place }) {
  const { project, cursor, query } = place;
  return (
    <div id="content" tabIndex={-1}>
      <h1>{project === undefined ? "Threads" : `Threads of ${project}`}</h1>
      {project !== undefined && (
        <div class="tools">
          <SearchBox place={place} placeholder="Search this project" />
          {query !== undefined && <a href={linkTo({ project })}>Back to its threads</a>}
        </div>
      )}
      {project !== undefined && query !== undefined ? (
        <Card title="Search of the project">
          <Hits place={place} />
        </Card>
      ) : (
        <Threads key={JSON.stringify([project, cursor])} place={place} />
      )}
    </div>
  );
}
