import { useEffect, useState } from "preact/hooks";
import { toQueryString } from "./api.js";

/** Where the reader is. It is all in the address, so that Back, reloading and links work. */
export interface Place {
  readonly project?: string;
  readonly cursor?: string;
  readonly thread?: string;
  /** The last message of a branch that is not the current one. */
  readonly tip?: string;
  readonly tab?: string;
  /** The page of the log, or else the message to show in it. */
  readonly page?: string;
  readonly seq?: string;
  /** A search, its filters, and the page of its hits. */
  readonly query?: string;
  readonly role?: string;
  readonly since?: string;
  readonly until?: string;
  readonly branches?: string;
  readonly hits?: string;
  /** The reply whose request is open, the way that it is shown, and the page of that. */
  readonly reply?: string;
  readonly show?: string;
  readonly part?: string;
  /** The message that is followed into the request. */
  readonly trace?: string;
  /** Two snapshots, and the page of each list of their differences. */
  readonly from?: string;
  readonly to?: string;
  readonly added?: string;
  readonly removed?: string;
  readonly changed?: string;
  readonly handle?: string;
}

const here = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (place: Place): string => `#${toQueryString({ ...place })}`;

/** The present place with some of it changed. */
export const linkWith = (changes: Place): string => linkTo({ ...here(), ...changes });

export const goWith = (changes: Place): void => location.assign(linkWith(changes));

/** Opens the request before `reply`, or with none the next one. */
export const linkToRequest = (reply: number | undefined): string =>
  linkWith({ tab: "messages", reply: reply?.toString(), part: undefined });

/** Shows what the open request had of the message `seq`. */
export const linkToTrace = (seq: number): string =>
  linkWith({ tab: "messages", trace: String(seq), show: undefined, part: undefined });

let previous: string | undefined;

/** Goes back if that is where the reader came from, so that Back need not be pressed twice. */
export function returnTo(link: string): void {
  if (previous === link) history.back();
  else location.replace(link);
}

export function usePlace(): Place {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const update = ({ oldURL }: HashChangeEvent) => {
      previous = new URL(oldURL).hash;
      setPlace(here());
    };
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return place;
}
