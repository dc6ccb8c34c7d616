// The small pieces that every view uses.
import type { ComponentChildren } from "preact";
import type { Fetched } from "./api.js";
import { linkWith } from "./place.js";
import { formatCount } from "./words.js";

interface AwaitProps<T> {
  readonly fetched: Fetched<T>;
  readonly waiting?: string;
  children(data: T): ComponentChildren;
}

export function Await<T>({ fetched: { data, error }, waiting = "Loading…", children }: AwaitProps<T>) {
  if (data !== undefined) return <>{children(data)}</>;
  return error === undefined ? (
    <p class="quiet waiting" role="status">
      {waiting}
    </p>
  ) : (
    <p class="error" role="alert">
      {error}
    </p>
  );
}

export function Card({
  title,
  id,
  note,
  children,
}: {
  title: string;
  /** With one, a skip link can lead to it. */
  id?: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title} id={id} tabIndex={id === undefined ? undefined : -1}>
      <header>
        <h2>{title}</h2>
        {note}
      </header>
      {children}
    </section>
  );
}

export const Badge = ({ kind }: { kind: string }) => <span class={`badge ${kind}`}>{kind}</span>;

export const Handle = ({ handle }: { handle: string }) => (
  <a class="handle" href={linkWith({ handle })}>
    {handle}
  </a>
);

interface Paging {
  readonly label: string;
  readonly page: number;
  readonly pages: number;
  onPage(page: number): void;
}

/** At an end its buttons stay, and do nothing, so that the keyboard's focus is not lost. */
export function Pager({ label, page, pages, onPage }: Paging) {
  const button = (text: string, to: number) => {
    const isThere = to === page || to < 1 || to > pages;
    return (
      <button type="button" aria-disabled={isThere} onClick={() => isThere || onPage(to)}>
        {text}
      </button>
    );
  };
  if (pages === 1) return null;
  return (
    <nav class="pager" aria-label={label}>
      {button("First", 1)}
      {button("Earlier", page - 1)}
      <span class="quiet">
        {formatCount(page)} of {formatCount(pages)}
      </span>
      {button("Later", page + 1)}
      {button("Last", pages)}
    </nav>
  );
}

/** A scrolling region, which the keyboard must be able to reach. */
export function Scroll({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="scroll" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** Moves the keyboard to the element `to`. It shows only while it has the focus. */
export function SkipLink({ to, children }: { to: string; children: ComponentChildren }) {
  // The fragment holds the reader's place, so it must not change.
  const skip = (event: Event): void => {
    event.preventDefault();
    document.getElementById(to)?.focus();
  };
  return (
    <a class="skip" href={linkWith({})} onClick={skip}>
      {children}
    </a>
  );
}
