import { useState } from "preact/hooks";
import { type Answer, useAnswer, useLatest } from "./api.js";
import { Await, Badge, Card, Handle, Pager, Scroll, WithHandles } from "./parts.js";
import { formatCount, plural } from "./words.js";

/** A longer text is shown as its start, until it is opened. */
const SHORT = { chars: 700, lines: 8 };

function Text({ text, hasHandles }: { text: string; hasHandles?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const start = text.slice(0, SHORT.chars).split("\n", SHORT.lines).join("\n").toWellFormed();
  const shown = isOpen ? text : start;
  return (
    <>
      <pre>{hasHandles ? <WithHandles text={shown} /> : shown}</pre>
      {start.length < text.length && (
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : `Show all ${formatCount(text.length)} characters`}
        </button>
      )}
    </>
  );
}

function Rows({ page: { page, prompt, tools, rows } }: { page: Answer<"context"> }) {
  return (
    <ol class="rows context">
      {page === 1 && prompt !== "" && (
        <li>
          <span class="role">system prompt</span>
          <Text text={prompt} />
        </li>
      )}
      {page === 1 && tools.length > 0 && (
        <li>
          <span class="role">{plural(tools.length, "tool")}</span>
          <Text text={tools.join(", ")} />
        </li>
      )}
      {rows.map(({ seq, role, state, tokens, parts }, at) => (
        <li key={`${page} ${at}`} class={state}>
          <div class="row">
            {seq !== undefined && <Handle handle={`#${seq}`} />}
            <span class="role">{role}</span>
            {state !== "whole" && <Badge kind={state} />}
            <span class="quiet small last">{plural(tokens, "token")}</span>
          </div>
          {parts.map(({ type, text, moreChars }, index) => (
            <div key={index} class="piece">
              {parts.length > 1 && <span class="role">{type}</span>}
              <Text text={text} hasHandles={state !== "whole"} />
              {moreChars > 0 && (
                <p class="quiet small">The model gets {formatCount(moreChars)} characters more than are shown here.</p>
              )}
            </div>
          ))}
        </li>
      ))}
    </ol>
  );
}

export function ContextPane({ id, summary }: { id: string; summary: Answer<"summary"> | undefined }) {
  const [page, setPage] = useState(1);
  const asked = useAnswer("context", { id, page });
  const latest = useLatest(asked);
  return (
    <Card title="Context" note={summary && <span class="quiet small">{plural(summary.tokens.total, "token")}</span>}>
      <div class="tools">
        <span class="quiet">The next request, as the model reads it.</span>
        {latest && <Pager label="Pages of the context" {...latest} onPage={setPage} />}
      </div>
      <Scroll label="Messages of the context">
        <Await asked={asked} waiting="Working out the context…">
          {(data) => <Rows page={data} />}
        </Await>
      </Scroll>
    </Card>
  );
}
