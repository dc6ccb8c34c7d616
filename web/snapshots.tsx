import { useState } from "preact/hooks";
import { abbreviate } from "../src/core/text.js";
import { type Answer, useAnswer, useLatest } from "./api.js";
import { Await, Badge, Card, Handle, Pager } from "./parts.js";
import { goWith, type Place } from "./place.js";
import { Rows } from "./rows.js";
import { dateTime, formatCount } from "./words.js";

type Difference = Answer<"difference">;
type Compared = Difference["added"]["rows"][number];

const asText = (value: unknown): string => (value === undefined ? "not set" : abbreviate(JSON.stringify(value), 300));

function Messages({
  title,
  count,
  page,
  pages,
  rows,
}: {
  title: "added" | "removed" | "changed";
  count: number;
  page: number;
  pages: number;
  rows: readonly { before?: Compared; after: Compared }[];
}) {
  const [startsOpen] = useState(count <= 20 || page > 1);
  if (count === 0) return null;
  return (
    <details open={startsOpen}>
      <summary>
        {formatCount(count)} {title}
      </summary>
      <Pager
        label={`Pages of the ${title}`}
        page={page}
        pages={pages}
        onPage={(to) => goWith({ [title]: String(to) })}
      />
      <Rows kind="compared">
        {rows.map(({ before, after }) => (
          <li key={after.seq}>
            <Handle handle={`#${after.seq}`} />
            <span class="role">{after.role}</span>
            <span class="excerpt">{after.excerpt}</span>
            <Badge kind={after.state} />
            {before && (
              <span class="reason">
                was{" "}
                {before.seq === after.seq
                  ? before.state
                  : [<Handle key="was" handle={`#${before.seq}`} />, `: ${before.excerpt}`]}
              </span>
            )}
          </li>
        ))}
      </Rows>
    </details>
  );
}

function Changes({ difference: { tokens, settings, metadata, added, removed, changed } }: { difference: Difference }) {
  const fields = [...settings, ...metadata.map((change) => ({ ...change, name: `snapshot's ${change.name}` }))];
  const alone = ({ rows, ...paging }: Difference["added"]) => ({ ...paging, rows: rows.map((after) => ({ after })) });
  return (
    <>
      <p>
        The request goes from {formatCount(tokens.before)} to {formatCount(tokens.after)} tokens.
        {added.count + removed.count + changed.count === 0 && " Their messages are the same."}
      </p>
      {fields.map(({ name, before, after }) => (
        <p key={name}>
          <code>{name}</code> {asText(before)} → {asText(after)}
        </p>
      ))}
      <Messages title="added" {...alone(added)} />
      <Messages title="removed" {...alone(removed)} />
      <Messages title="changed" {...changed} />
    </>
  );
}

function Differences({ id, place: { from, to, added, removed, changed } }: { id: string; place: Place }) {
  const fetched = useAnswer("difference", { id, from, to, added, removed, changed });
  const latest = useLatest(fetched);
  return <Await fetched={fetched.error ? fetched : { data: latest }}>{(one) => <Changes difference={one} />}</Await>;
}

function Comparison({ id, place, snapshots }: { id: string; place: Place; snapshots: Answer<"snapshots"> }) {
  const pair = { from: place.from ?? snapshots.at(-2)?.id, to: place.to ?? snapshots.at(-1)?.id };
  const choice = (side: "from" | "to", snapshot: string) => (
    <td>
      <input
        type="radio"
        name={side}
        aria-label={`${side} ${snapshot}`}
        checked={pair[side] === snapshot}
        onChange={() => goWith({ ...pair, [side]: snapshot, added: undefined, removed: undefined, changed: undefined })}
      />
    </td>
  );
  return (
    <div class="halves">
      <Card title="Snapshots">
        <table>
          <thead>
            <tr>
              <th>From</th>
              <th>To</th>
              <th>Snapshot</th>
              <th class="number">Messages</th>
              <th>Taken</th>
            </tr>
          </thead>
          <tbody>
            {snapshots.map((snapshot) => (
              <tr key={snapshot.id}>
                {choice("from", snapshot.id)}
                {choice("to", snapshot.id)}
                <th scope="row">{snapshot.id}</th>
                <td class="number">{formatCount(snapshot.messageCount)}</td>
                <td class="quiet">{dateTime(snapshot.createdAt)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
      <Card title="Differences">
        {snapshots.length > 1 ? (
          <Differences key={JSON.stringify(pair)} id={id} place={{ ...place, ...pair }} />
        ) : (
          <p class="quiet">Take a second snapshot to compare it with this one.</p>
        )}
      </Card>
    </div>
  );
}

export function Snapshots({ id, place, revision }: { id: string; place: Place; revision: string }) {
  return (
    <Await fetched={useAnswer("snapshots", { id }, revision)}>
      {(snapshots) =>
        snapshots.length > 0 ? (
          <Comparison id={id} place={place} snapshots={snapshots} />
        ) : (
          <Card title="This thread has no snapshots">
            <p>
              Take one with <code>createSnapshot(thread)</code> or <code>threadfold snapshot create</code>. It marks the
              thread as it is, to go back to or to compare with later.
            </p>
          </Card>
        )
      }
    </Await>
  );
}
