import { useEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "./api.js";
import { Await, Scroll } from "./parts.js";
import { linkWith, returnTo } from "./place.js";

/** An image that a message only links to is never fetched. SVG is left out, because it is a document. */
const SHOWN_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/** One page of the original, and a way to the next. */
function From({ id, handle, offset }: { id: string; handle: string; offset: number }) {
  const [hasNext, setNext] = useState(false);
  return (
    <Await fetched={useAnswer("original", { id, handle, offset })}>
      {({ text, files = [], nextOffset }) => (
        <>
          <pre>{text}</pre>
          {files.map(
            ({ data, mediaType = "", filename }, at) =>
              data &&
              SHOWN_IMAGE.test(mediaType) && (
                <img key={at} src={`data:${mediaType};base64,${data}`} alt={filename ?? `From ${handle}`} />
              ),
          )}
          {nextOffset !== undefined &&
            (hasNext ? (
              <From id={id} handle={handle} offset={nextOffset} />
            ) : (
              <button type="button" onClick={() => setNext(true)}>
                Show more
              </button>
            ))}
        </>
      )}
    </Await>
  );
}

export function Original({ id, handle }: { id: string; handle: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class="card"
      aria-label={`The original of ${handle}`}
      closedby="any"
      onClose={() => returnTo(linkWith({ handle: undefined }))}
    >
      <header>
        <h2>The original of {handle}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      <Scroll label="Its text">
        <From id={id} handle={handle} offset={0} />
      </Scroll>
    </dialog>
  );
}
