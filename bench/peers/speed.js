import { report, sum, total } from "../measure.js";
import { printTable, whole } from "../table.js";
import { FIT, THREAD } from "./line-up.js";

const unitsOf = (sessions) => total(sessions, "ms") / total(sessions, "unitMs");
const shown = (result) => unitsOf(result).toFixed(unitsOf(result) < 1 ? 2 : 1);

/** Each maps a contender to its results: on the sessions, and on one long history that is new to it. */
export function printSpeed(replays, firsts, firstLength) {
  const first = `First request of ${whole(firstLength)} messages`;
  printTable(
    "Time, in units. A unit is the time to tokenize each message once.",
    [...replays].map(([contender, result]) => ({
      Contender: contender.name,
      "Call by call": shown(result),
      "ms a request": (total(result, "ms") / sum(result, ({ requests }) => requests.length)).toFixed(2),
      [first]: shown(firsts.get(contender)),
      "Its faults": firsts.get(contender)[0].requests[0].faults.join(", ") || "none",
    })),
  );
  report("A thread's turns in memory, compactions included, in units", unitsOf(replays.get(THREAD)), 5);
  report("Stateless fit, call by call, in units", unitsOf(replays.get(FIT)), 6);
  report(`A first fit of ${whole(firstLength)} messages, in units`, unitsOf(firsts.get(FIT)), 5);
}
