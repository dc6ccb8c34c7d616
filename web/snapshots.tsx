import { useState } from "preact/hooks";
import { abbreviate } from "../src/core/text.js";
import { type Answer, useAnswer } from "./api.js";
import { Await, Badge, Card, Handle } from "./parts.js";
import { dateTime, formatCount } from "./words.js";

type Difference = Answer<"difference">;
type Compared = Difference["added"]["rows"][number];

const asText = (value: unknown): string => (value === undefined ? "not set" : abbreviate(JSON.stringify(value), 300));

function Messages({
  title,
  count,
  rows,
}: {
  title: string;
  count: number;
  rows: readonly { before?: Compared; after: Compared }[];
}) {
  if (count === 0) return null;
  return (
    <details open={count <= 20}>
      <summary>
        {formatCount(count)} {title}
        {count > rows.length && `, of which the first ${rows.length}`}
      </summary>
      <ol class="rows log">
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
      </ol>
    </details>
  );
}

function Changes({ difference: { tokens, settings, metadata, added, removed, changed } }: { difference: Difference }) {
  const fields = [...settings, ...metadata.map((change) => ({ ...change, name: `snapshot's ${change.name}` }))];
  const alone = ({ count, rows }: Difference["added"]) => ({ count, rows: rows.map((after) => ({ after })) });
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

function Comparison({ id, snapshots }: { id: string; snapshots: Answer<"snapshots"> }) {
  const [pair, setPair] = useState({ from: snapshots.at(-2)?.id, to: snapshots.at(-1)?.id });
  const asked = useAnswer("difference", snapshots.length > 1 ? { id, ...pair } : undefined);
  const choice = (side: "from" | "to", snapshot: string) => (
    <td>
      <input
        type="radio"
        name={side}
        aria-label={`${side} ${snapshot}`}
        checked={pair[side] === snapshot}
        onChange={() => setPair({ ...pair, [side]: snapshot })}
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
          <Await asked={asked}>{(difference) => <Changes difference={difference} />}</Await>
        ) : (
          <p class="quiet">Take a second snapshot to compare it with this one.</p>
        )}
      </Card>
    </div>
  );
}

export function Snapshots({ id }: { id: string }) {
  return (
    <Await asked={useAnswer("snapshots", { id })}>
      {(snapshots) =>
        snapshots.length > 0 ? (
          <Comparison id={id} snapshots={snapshots} />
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
