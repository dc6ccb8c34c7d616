import { type Answer, type Fetched, useAnswer, useFollowedAnswer, useLatest } from "./api.js";
import { LogPane } from "./log-pane.js";
import { Original } from "./original.js";
import { Overview } from "./overview.js";
import { Await, Badge } from "./parts.js";
import { linkTo, type Place } from "./place.js";
import { Relatives } from "./relatives.js";
import { RequestPane } from "./request-pane.js";
import { requestVersion, type ShownThread } from "./shown-thread.js";
import { Snapshots } from "./snapshots.js";
import { dateTime, plural } from "./words.js";

const TABS = {
  overview: "Overview",
  messages: "Log and context",
  branches: "Branches and subagents",
  snapshots: "Snapshots",
};

interface Shown {
  readonly thread: ShownThread;
  readonly place: Place;
}

function Panes({ thread, place }: Shown) {
  const { reply } = place;
  const request = useAnswer("request", { ...thread.address, reply }, requestVersion(thread, reply));
  return (
    <div class="panes">
      <LogPane thread={thread} place={place} states={request.data?.states} />
      <RequestPane thread={thread} place={place} fetched={request} />
    </div>
  );
}

function Tab({ thread, place, summary }: Shown & { summary: Fetched<Answer<"summary">> }) {
  const { address, info } = thread;
  const isEmpty = info.messageCount === 0;
  if (place.tab === "messages" && !isEmpty) return <Panes thread={thread} place={place} />;
  return (
    <div id="content" tabIndex={-1}>
      {place.tab === "snapshots" ? (
        <Snapshots id={address.id} place={place} revision={info.revision} />
      ) : place.tab === "branches" ? (
        <Relatives thread={thread} />
      ) : isEmpty ? (
        <p class="quiet">This thread has no messages. They will show here as they are appended.</p>
      ) : (
        <Overview thread={thread} summary={summary} />
      )}
    </div>
  );
}

function Facts({ thread: { address, info }, summary }: { thread: ShownThread; summary?: Answer<"summary"> }) {
  const { project, parent, messageCount, updatedAt, isCurrent, importedThrough } = info;
  const facts = [plural(messageCount, "message"), summary?.model, summary?.format, `updated ${dateTime(updatedAt)}`];
  return (
    <>
      <p class="facts quiet">
        <a href={linkTo({ project })}>{project}</a>
        {parent !== undefined && (
          <>
            {" · a subagent of "}
            <a href={linkTo({ thread: parent })}>{parent}</a>
          </>
        )}
        {facts.map((fact) => fact && ` · ${fact}`)}
      </p>
      {!isCurrent && (
        <p class="notice">
          This is the branch that ends at #{address.tip}.{" "}
          <a href={linkTo({ thread: address.id })}>Show the current one</a>
        </p>
      )}
      {importedThrough !== undefined && (
        <p class="notice">
          <strong>A simulation.</strong> The messages up to #{importedThrough} were imported, so their requests, cuts
          and costs are what threadfold would have made of them.
        </p>
      )}
    </>
  );
}

export function ThreadPage({ id, place }: { id: string; place: Place }) {
  const { tab = "overview", tip, handle } = place;
  const address = { id, tip };
  const fetched = useFollowedAnswer("info", address);
  // What is shown stays while the server is away.
  const info = useLatest(fetched);
  const summary = useAnswer("summary", info && address, info?.revision);
  return (
    <>
      <h1>
        {id} {summary.data && <Badge kind={summary.data.quality.health} />}
      </h1>
      {fetched.data === undefined && (!info || fetched.error) && <Await fetched={fetched}>{() => null}</Await>}
      {info && (
        <>
          <Facts thread={{ address, info }} summary={summary.data} />
          <nav class="tabs" aria-label="Views">
            {Object.entries(TABS).map(([name, label]) => (
              <a
                key={name}
                href={linkTo({ thread: id, tip, tab: name })}
                aria-current={name === tab ? "page" : undefined}
              >
                {label}
              </a>
            ))}
          </nav>
          <Tab thread={{ address, info }} place={place} summary={summary} />
        </>
      )}
      {handle !== undefined && <Original key={handle} id={id} handle={handle} />}
    </>
  );
}
