import { useState } from "preact/hooks";
import { useAnswer, useLatest } from "./api.js";
import { Await, Badge, Card, Pager } from "./parts.js";
import { linkTo } from "./place.js";
import { Rows } from "./rows.js";
import type { ShownThread } from "./shown-thread.js";
import { dateTime, plural } from "./words.js";

function Branches({ thread: { address, info } }: { thread: ShownThread }) {
  const [page, setPage] = useState(1);
  const fetched = useAnswer("branches", { id: address.id, page }, info.revision);
  const latest = useLatest(fetched);
  return (
    <Card title="Branches" note={latest && <Pager label="Pages of the branches" {...latest} onPage={setPage} />}>
      <p class="quiet small">
        An edit, a rewind or a new start of the history makes a branch. Each has its own requests.
      </p>
      <Await fetched={fetched}>
        {({ rows }) => (
          <Rows kind="relatives">
            {rows.map(({ tip, messageCount, updatedAt, isCurrent, fork, line }) => (
              <li key={tip} aria-current={(isCurrent ? info.isCurrent : String(tip) === address.tip) || undefined}>
                <div class="row">
                  <a href={linkTo({ thread: address.id, tip: isCurrent ? undefined : String(tip), tab: "messages" })}>
                    Ends at #{tip}
                  </a>
                  {isCurrent && <Badge kind="current" />}
                  <span class="quiet small last">
                    {plural(messageCount, "message")} · {dateTime(updatedAt)}
                  </span>
                </div>
                {line && (
                  <div class="excerpt quiet">
                    {isCurrent ? "Last" : fork === 0 ? "Shares no messages" : `Branches off after #${fork}`},{" "}
                    {line.role}: {line.excerpt}
                  </div>
                )}
              </li>
            ))}
          </Rows>
        )}
      </Await>
    </Card>
  );
}

function Subagents({ thread: { address, info } }: { thread: ShownThread }) {
  const [page, setPage] = useState(1);
  const fetched = useAnswer("subagents", { id: address.id, page }, info.revision);
  const latest = useLatest(fetched);
  return (
    <Card title="Subagents" note={latest && <Pager label="Pages of the subagents" {...latest} onPage={setPage} />}>
      <p class="quiet small">Each has a thread of its own, which is searched with this one.</p>
      <Await fetched={fetched}>
        {({ rows }) => (
          <Rows kind="relatives">
            {rows.length === 0 && <li class="quiet">This thread has none.</li>}
            {rows.map(({ id, messageCount, updatedAt, task }) => (
              <li key={id}>
                <div class="row">
                  <a href={linkTo({ thread: id })}>{id}</a>
                  <span class="quiet small last">
                    {plural(messageCount, "message")} · {dateTime(updatedAt)}
                  </span>
                </div>
                <div class="excerpt quiet">{task}</div>
              </li>
            ))}
          </Rows>
        )}
      </Await>
    </Card>
  );
}

export const Relatives = ({ thread }: { thread: ShownThread }) => (
  <div class="halves">
    <Branches thread={thread} />
    <Subagents thread={thread} />
  </div>
);
