import { useState } from "preact/hooks";
import { useAnswer, useLatest } from "./api.js";
import { linkToRequest } from "./place.js";
import { Rows } from "./rows.js";
import type { ShownThread } from "./shown-thread.js";

/** The replies after the message `after`, the newest first. `chosen` is the one whose request is open. */
export function ReplyPicker({ thread, after, chosen }: { thread: ShownThread; after: string; chosen?: number }) {
  const [ends, setEnds] = useState<readonly number[]>([]);
  const fetched = useAnswer("replies", { ...thread.address, after, through: ends.at(-1) }, thread.info.revision);
  const { rows = [], earlier } = useLatest(fetched) ?? {};
  if (rows.length === 0) return null;
  const isLast = earlier === undefined || fetched.data === undefined;
  return (
    <section aria-label="Later replies">
      <div class="tools">
        <h3>Pick the reply that got it wrong</h3>
        <div class="pager">
          <button type="button" aria-disabled={isLast} onClick={() => isLast || setEnds([...ends, earlier])}>
            Earlier
          </button>
          <button type="button" aria-disabled={ends.length === 0} onClick={() => setEnds(ends.slice(0, -1))}>
            Later
          </button>
        </div>
      </div>
      <Rows kind="replies">
        {rows.map(({ seq, excerpt, question }) => (
          <li key={seq} aria-current={seq === chosen || undefined}>
            {question && <div class="excerpt quiet small">user: {question}</div>}
            <a class="excerpt" href={linkToRequest(seq)}>
              <span class="handle">#{seq}</span> {excerpt}
            </a>
          </li>
        ))}
      </Rows>
      <p class="quiet small">Or open the request of any reply in the log, or among the hits.</p>
    </section>
  );
}
