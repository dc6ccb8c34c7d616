import { useEffect } from "preact/hooks";
import { type Answer, type Fetched, useAnswer, useLatest } from "./api.js";
import { Await, Card, Handle, Pager, Scroll, SkipLink } from "./parts.js";
import { goWith, linkToRequest, linkWith, type Place } from "./place.js";
import { ReadableRequest } from "./readable-request.js";
import { ReplyPicker } from "./reply-picker.js";
import { RequestChanges } from "./request-changes.js";
import { isSimulated, requestVersion, type ShownThread } from "./shown-thread.js";
import { TraceOfMessage } from "./trace.js";
import { formatCount, plural } from "./words.js";

type Request = Answer<"request">;

const WORKING = "Working out the request…";

function Caveats({ request, thread }: { request: Request; thread: ShownThread }) {
  const { reply, isReconstruction, missing, refusal } = request;
  const why =
    reply && isSimulated(thread, reply.seq)
      ? "The log was imported, so this is what threadfold would have sent, and not what the agent sent."
      : "No request was recorded for this reply, so this is what the thread's settings would have produced.";
  const notes = [
    ...(isReconstruction ? [`A reconstruction. ${why}`] : []),
    ...missing.map(({ description }) => description),
    ...(refusal ? [refusal] : []),
  ];
  return notes.map((note) => (
    <p key={note} class="notice">
      {note}
    </p>
  ));
}

function Heading({ request, isPast }: { request: Request | undefined; isPast: boolean }) {
  const { reply, earlier, later } = request ?? {};
  const step = (text: string, isThere: boolean, to: number | undefined) => (
    <button type="button" aria-disabled={isThere} onClick={() => isThere || location.assign(linkToRequest(to))}>
      {text}
    </button>
  );
  return (
    <div class="tools heading">
      <span class="excerpt">
        {reply ? (
          <>
            The request before reply <Handle handle={`#${reply.seq}`} /> <span class="quiet">{reply.excerpt}</span>
          </>
        ) : (
          !isPast && "The next request"
        )}
      </span>
      <nav class="pager" aria-label="Requests">
        {step("Previous", earlier === undefined, earlier)}
        {step("Following", !isPast || !request, later)}
        {step("Latest", !isPast, undefined)}
      </nav>
    </div>
  );
}

/** Where the panes stand one above the other, what was just opened may be out of sight. */
function useBringIntoView(reply: string | undefined, trace: string | undefined): void {
  useEffect(() => {
    const pane = document.getElementById("context");
    if (pane && (reply ?? trace) !== undefined && pane.getBoundingClientRect().top > innerHeight / 2)
      pane.scrollIntoView();
  }, [reply, trace]);
}

export function RequestPane({
  thread,
  place,
  fetched,
}: {
  thread: ShownThread;
  place: Place;
  fetched: Fetched<Request>;
}) {
  const { reply, trace, part, query } = place;
  const ways = { ...(trace && { message: `Message #${trace}` }), context: "Readable", raw: "Raw", changes: "Changes" };
  const show = Object.keys(ways).find((way) => way === place.show) ?? (trace ? "message" : "context");
  const [address, version] = [{ ...thread.address, reply }, requestVersion(thread, reply)];
  const queryIf = (way: string) => (way === show ? { ...address, page: part } : undefined);
  const readable = useAnswer("context", queryIf("context"), version);
  const raw = useAnswer("raw", queryIf("raw"), version);
  const changes = useAnswer("changes", queryIf("changes"), version);
  const traced = useAnswer("trace", show === "message" ? { ...address, seq: trace, query } : undefined, version);
  const paging = useLatest<{ page: number; pages: number }>({ data: readable.data ?? raw.data ?? changes.data });
  const request = fetched.data;
  const budget = request?.budget === undefined ? "" : ` of ${formatCount(request.budget)}`;
  useBringIntoView(reply, trace);
  return (
    <Card
      title="Context"
      id="context"
      note={request && <span class="quiet small">{plural(request.tokens, "token") + budget}</span>}
    >
      <SkipLink to="content">Skip back to the log</SkipLink>
      <Heading request={request} isPast={reply !== undefined} />
      <div class="tools ways">
        <nav class="tabs" aria-label="Ways to see the request">
          {Object.entries(ways).map(([way, label]) => (
            <a
              key={way}
              href={linkWith({ show: way, part: undefined })}
              aria-current={way === show ? "page" : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        {paging && show !== "message" && (
          <Pager label="Pages of the context" {...paging} onPage={(to) => goWith({ part: String(to) })} />
        )}
      </div>
      <Scroll label="Messages of the context">
        {request && <Caveats request={request} thread={thread} />}
        {show === "context" && (
          <Await fetched={readable} waiting={WORKING}>
            {(page) => <ReadableRequest page={page} />}
          </Await>
        )}
        {show === "raw" && (
          <Await fetched={raw} waiting={WORKING}>
            {({ text }) => <pre class="raw">{text}</pre>}
          </Await>
        )}
        {show === "changes" && (
          <Await fetched={changes} waiting={WORKING}>
            {(found) => <RequestChanges changes={found} />}
          </Await>
        )}
        {show === "message" && (
          <Await fetched={request ? traced : { error: fetched.error }} waiting={WORKING}>
            {(found) => request && <TraceOfMessage trace={found} request={request} thread={thread} />}
          </Await>
        )}
        {show === "message" && trace && (
          <ReplyPicker key={trace} thread={thread} after={trace} chosen={request?.reply?.seq} />
        )}
      </Scroll>
    </Card>
  );
}
