import { useEffect, useState } from "preact/hooks";
import { type Answer, useAnswer } from "./api.js";
import { Await, Badge, Card } from "./parts.js";
import { linkTo, type Place } from "./place.js";
import { dateTime, formatCount, percent } from "./words.js";

type Listing = Answer<"threads">["threads"][number];

/** Working out a thread's health takes the server's time, so the rows ask in turn. */
const AT_ONCE = 2;

function Row({ thread, isDue, onDone }: { thread: Listing; isDue: boolean; onDone(): void }) {
  const { id, messageCount, updatedAt } = thread;
  const { data, error } = useAnswer("summary", isDue ? { id } : undefined);
  const isDone = data !== undefined || error !== undefined;
  useEffect(() => void (isDone && onDone()), [isDone, onDone]);
  return (
    <tr>
      <th scope="row">
        <a href={linkTo({ thread: id })}>{id === "" ? "(no name)" : id}</a>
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

function Projects({ threads }: { threads: readonly Listing[] }) {
  const [done, setDone] = useState(0);
  const [onDone] = useState(() => () => setDone((count) => count + 1));
  const projects = [...new Set(threads.map(({ project }) => project))];
  const groups = projects.map((name) => ({ name, threads: threads.filter(({ project }) => project === name) }));
  const inOrder = groups.flatMap((group) => group.threads);
  return groups.map(({ name, threads }) => (
    <Card key={name} title={name} note={<a href={linkTo({ project: name })}>Only this project</a>}>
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
        <tbody>
          {threads.map((thread) => (
            <Row key={thread.id} thread={thread} isDue={inOrder.indexOf(thread) < done + AT_ONCE} onDone={onDone} />
          ))}
        </tbody>
      </table>
    </Card>
  ));
}

const Empty = () => (
  <Card title="There are no threads here yet">
    <ul class="advice">
      <li>
        Through the proxy, name each conversation: send an <code>x-threadfold-thread</code> header, or use a base URL
        such as <code>{location.origin}/threads/ID/v1</code>. Requests with no name are fitted, but not stored.
      </li>
      <li>
        For your program's threads, serve the store that it uses: <code>threadfold serve --store sqlite:chat.db</code>
      </li>
      <li>
        For an agent's log, run <code>threadfold inspect FILE --budget 32k --open</code>
      </li>
    </ul>
  </Card>
);

export function ThreadList({ place: { project, cursor } }: { place: Place }) {
  return (
    <>
      <h1>{project === undefined ? "Threads" : `Threads of ${project}`}</h1>
      <Await asked={useAnswer("threads", { project, cursor })}>
        {({ threads, cursor: next }) => (
          <>
            {threads.length === 0 ? <Empty /> : <Projects threads={threads} />}
            <p class="row">
              {(project ?? cursor) !== undefined && <a href={linkTo({})}>The latest of all projects</a>}
              {next && <a href={linkTo({ project, cursor: next })}>Older threads</a>}
            </p>
          </>
        )}
      </Await>
    </>
  );
}
