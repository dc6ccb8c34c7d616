import { sum } from "../measure.js";
import { printTable, whole } from "../table.js";
import { BASELINE } from "./line-up.js";

const total = (requests, key) => sum(requests, (request) => request[key]);

function ratio(requests, baseline, key) {
  const theirs = total(baseline, key);
  return theirs === 0 ? "n/a" : (total(requests, key) / theirs).toFixed(2);
}

/** `results` maps each contender to its scored requests. */
export function printQuality(results) {
  const baseline = results.get(BASELINE).requests;
  const rows = (cellsOf) => [...results].map(([{ name }, { requests }]) => ({ Contender: name, ...cellsOf(requests) }));

  printTable(
    `Faults in ${whole(baseline.length)} requests. One request can have several.`,
    rows((requests) => {
      const having = (fault) => whole(requests.filter(({ faults }) => faults.includes(fault)).length);
      return {
        Threw: having("threw"),
        "Over budget": having("over"),
        Invalid: having("invalid"),
        "User message lost": having("lost"),
        "Mean tokens": whole(total(requests, "tokens") / requests.length),
        "Most tokens": whole(requests.reduce((most, { tokens }) => Math.max(most, tokens), 0)),
      };
    }),
  );

  printTable(
    `Ratios to the baseline, which missed ${whole(total(baseline, "names"))} names and ${whole(total(baseline, "lines"))} lines. A sound request has no fault.`,
    rows((requests) => {
      // A request that is over budget gets to miss less, and an empty one is cheap. So the sound ones are also set apart.
      const sound = [requests, baseline].map((some) => some.filter((_, at) => requests[at].faults.length === 0));
      return {
        Cost: ratio(requests, baseline, "cost"),
        "Names missed": ratio(requests, baseline, "names"),
        "Lines missed": ratio(requests, baseline, "lines"),
        "Cache hits": `${((100 * total(requests, "cached")) / (total(requests, "tokens") || 1)).toFixed(1)}%`,
        Sound: whole(sound[0].length),
        "Names, if sound": ratio(...sound, "names"),
        "Lines, if sound": ratio(...sound, "lines"),
      };
    }),
  );
}
