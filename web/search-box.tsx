import { useLayoutEffect, useRef } from "preact/hooks";
import { goWith, type Place } from "./place.js";

/** Searches for `text`. In a thread, #42 jumps to that message instead, and #42.2 or #3-57 opens the original. */
function find(text: string, { thread, tip, branches }: Place): void {
  const [handle, seq, more] = (thread !== undefined && /^#(\d{1,15})([.-]\d{1,15})?$/.exec(text)) || [];
  const query = seq || text === "" ? undefined : text;
  // Only a search of every branch reaches one that is not current.
  const reach = query && tip ? "all" : branches;
  goWith(more ? { handle } : { seq, page: undefined, query, hits: undefined, branches: reach });
}

export function SearchBox({ place, placeholder }: { place: Place; placeholder: string }) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (box.current) box.current.value = place.query ?? "";
  }, [place.query]);
  return (
    <search>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          find(box.current?.value.trim() ?? "", place);
        }}
      >
        <input ref={box} type="search" aria-label="Search" placeholder={placeholder} />
      </form>
    </search>
  );
}
