import { printTable, whole } from "../table.js";
import { BASELINE } from "./line-up.js";
import { allRequests, ratio } from "./quality.js";

function summarize(sessions, baseline) {
  const probes = sessions.flatMap((session) => session.probes);
  const requests = allRequests(sessions);
  const share = (test) => `${Math.round((100 * probes.filter(test).length) / probes.length)}%`;
  const eitherRequest = (test) => share(({ before, asked }) => test(before) || test(asked));
  return {
    Kept: share(({ before }) => before.found),
    "When asked": share(({ asked }) => asked.found),
    Stale: eitherRequest(({ stale }) => stale),
    "Over budget": eitherRequest(({ faults }) => faults.includes("over")),
    "Other faults": eitherRequest(({ faults }) => faults.some((fault) => fault !== "over")),
    "Faulty turns": `${whole(requests.filter(({ faults }) => faults.length > 0).length)} of ${whole(requests.length)}`,
    Cost: ratio(requests, allRequests(baseline), "cost"),
  };
}

/** Prints a table for each set that has probes. `results` maps each contender to its result on each of `sessions`. */
export function printRemembered(results, sessions) {
  const probed = sessions.filter(({ probes }) => probes);
  if (probed.length === 0) console.log("No session has probes, so what a request remembers was not measured.");
  else console.log("\nEach percentage is of the probes. Faulty turns and cost are for the replay that led up to them.");
  for (const [set, budget] of new Map(probed.map((session) => [session.set, session.budget]))) {
    const inSet = (list) => list.filter((_, at) => sessions[at].probes && sessions[at].set === set);
    const probeCount = inSet(sessions).flatMap(({ probes }) => probes).length;
    printTable(
      `What a request remembers of the set "${set}": ${whole(probeCount)} probes, at ${whole(budget)} tokens.`,
      [...results].map(([{ name }, all]) => ({
        Contender: name,
        ...summarize(inSet(all), inSet(results.get(BASELINE))),
      })),
    );
  }
}
