interface TakenFlag {
  readonly values: readonly string[];
  /** The arguments without the flag and those values. */
  readonly rest: readonly string[];
}

/** Finds a flag in another program's arguments, as `--name value`, `--name=value` or `-nvalue`, up to any `--`. */
export function takeFlag(args: readonly string[], names: readonly string[]): TakenFlag {
  const [values, rest]: [string[], string[]] = [[], []];
  const isJoinedTo = (arg: string) => (name: string) => arg.startsWith(name.startsWith("--") ? `${name}=` : name);
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (arg === "--") return { values, rest: [...rest, ...args.slice(at)] };
    const isApart = names.includes(arg);
    const joined = names.find(isJoinedTo(arg));
    const value = isApart ? args[at + 1] : joined && arg.slice(joined.length).replace(/^=/, "");
    if (value === undefined) {
      rest.push(arg);
      continue;
    }
    values.push(value);
    if (isApart) at++;
  }
  return { values, rest };
}
