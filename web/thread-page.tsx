import { useAnswer } from "./api.js";
import { ContextPane } from "./context-pane.js";
import { LogPane } from "./log-pane.js";
import { Original } from "./original.js";
import { Overview } from "./overview.js";
import { Await, Badge } from "./parts.js";
import { linkTo, type Place } from "./place.js";
import { Snapshots } from "./snapshots.js";
import { dateTime, plural } from "./words.js";

const TABS = { overview: "Overview", messages: "Log and context", snapshots: "Snapshots" };

export function ThreadPage({ id, place }: { id: string; place: Place }) {
  const { tab = "overview", handle } = place;
  const summary = useAnswer("summary", { id });
  const { data } = summary;
  return (
    <>
      <h1>
        {id} {data && <Badge kind={data.quality.health} />}
      </h1>
      <Await asked={useAnswer("info", { id })}>
        {({ project, messageCount, updatedAt }) => (
          <>
            <p class="facts quiet">
              <a href={linkTo({ project })}>{project}</a>
              {[plural(messageCount, "message"), data?.model, data?.format, `updated ${dateTime(updatedAt)}`].map(
                (fact) => fact && ` · ${fact}`,
              )}
            </p>
            <nav class="tabs" aria-label="Views">
              {Object.entries(TABS).map(([name, label]) => (
                <a key={name} href={linkTo({ thread: id, tab: name })} aria-current={name === tab ? "page" : undefined}>
                  {label}
                </a>
              ))}
            </nav>
            {tab === "snapshots" ? (
              <Snapshots id={id} />
            ) : messageCount === 0 ? (
              <p class="quiet">This thread has no messages. Append one, and reload the page.</p>
            ) : tab === "messages" ? (
              <div class="panes">
                <LogPane id={id} place={place} states={data?.states} />
                <ContextPane id={id} summary={data} />
              </div>
            ) : (
              <Overview id={id} summary={summary} />
            )}
          </>
        )}
      </Await>
      {handle !== undefined && <Original key={handle} id={id} handle={handle} />}
    </>
  );
}
