import type { Answer } from "./api.js";
import { LongText } from "./marked-text.js";
import { Badge, Handle } from "./parts.js";
import { Rows } from "./rows.js";
import { formatCount, plural } from "./words.js";

export function ReadableRequest({ page: { page, prompt, tools, rows } }: { page: Answer<"context"> }) {
  return (
    <Rows kind="context">
      {page === 1 && prompt !== "" && (
        <li>
          <span class="role">system prompt</span>
          <LongText text={prompt} />
        </li>
      )}
      {page === 1 && tools.length > 0 && (
        <li>
          <span class="role">{plural(tools.length, "tool")}</span>
          <LongText text={tools.join(", ")} />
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
          {parts.map(({ type, text, handles, moreChars }, index) => (
            <div key={index} class="piece">
              {parts.length > 1 && <span class="role">{type}</span>}
              <LongText text={text} handles={handles} />
              {moreChars > 0 && (
                <p class="quiet small">
                  Another {formatCount(moreChars)} characters are not shown here. See the Raw tab.
                </p>
              )}
            </div>
          ))}
        </li>
      ))}
    </Rows>
  );
}
