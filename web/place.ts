import { useEffect, useState } from "preact/hooks";
import { paramsOf } from "./api.js";

/** Where the reader is. It is all in the address, so that Back, reloading and links work. */
export type Place = Partial<
  Record<"project" | "cursor" | "thread" | "tab" | "page" | "seq" | "query" | "handle", string>
>;

const here = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (place: Place): string => `#${paramsOf(place)}`;

/** The present place with some of it changed. */
export const linkWith = (changes: Place): string => linkTo({ ...here(), ...changes });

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
