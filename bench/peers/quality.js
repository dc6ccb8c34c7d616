import { total } from "../measure.js";
import { printTable, whole } from "../table.js";
import { BASELINE } from "./line-up.js";

/** One field's total over some requests, divided by its total over the baseline's. */
export function ratio(requests, baseline, key) {
  const theirs = total(baseline, key);
  return theirs === 0 ? "n/a" : (total(requests, key) / theirs).toFixed(2);
}

export const allRequests = (sessions) => sessions.flatMap(({ requests }) => requests);

/** `results` maps each contender to its result on each session. */
export function printQuality(results) {
  const baseline = allRequests(results.get(BASELINE));
  const rows = (cellsOf) =>
    [...results].map(([{ name }, sessions]) => ({ Contender: name, ...cellsOf(allRequests(sessions), sessions) }));
  const costRatio = ({ requests }, at) => total(requests, "cost") / total(results.get(BASELINE)[at].requests, "cost");

  printTable(
    `Faults in ${whole(baseline.length)} requests. One request can have several.`,
    rows((requests) => {
      const having = (fault) => whole(requests.filter(({ faults }) => faults.includes(fault)).length);
      return {
        Faulty: whole(requests.filter(({ faults }) => faults.length > 0).length),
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
    `Ratios to the baseline, which missed ${whole(total(baseline, "names"))} names and ${whole(total(baseline, "lines"))} lines. "At worst" is for one session. A sound request has no fault.`,
    rows((requests, sessions) => {
      // A request that is over budget gets to miss less, and an empty one is cheap. So the sound ones are also set apart.
      const sound = [requests, baseline].map((some) => some.filter((_, at) => requests[at].faults.length === 0));
      return {
        Cost: ratio(requests, baseline, "cost"),
        "Cost, at worst": Math.max(...sessions.map(costRatio)).toFixed(2),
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
