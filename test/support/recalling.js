import { textIn } from "./texts.js";
import { reply, user } from "./threads.js";

const SUBJECTS = ["gardening", "chess", "baking", "cycling", "pottery", "astronomy", "birdsong", "knitting"];

/** Turns that have nothing to do with any test's question, and that the digest prefers to a detail in a reply. */
export const smallTalk = (turns, from = 0) =>
  Array.from({ length: turns }, (_, at) => {
    const [turn, subject] = [from + at, SUBJECTS[(from + at) % SUBJECTS.length]];
    return [
      user(`Tell me something new about ${subject}, round r${turn}.`),
      reply(
        `Here is note n${turn} about ${subject}. ${`People enjoy ${subject} more with patient practice. `.repeat(6)}`,
      ),
    ];
  }).flat();

const ASIDE = "Bring a warm coat, as it gets windy on deck. Tickets are sold on board, and cards are fine. ".repeat(2);

/** A turn whose reply has `fact` in its middle. */
export const mention = (fact) => [user("Help me plan the trip."), reply(`Gladly. ${ASIDE}${fact} ${ASIDE}`)];

export const blocksIn = (request) => textIn(request).match(/<recalled_history>[\s\S]*?<\/recalled_history>/g) ?? [];
export const recalledIn = ({ changes }) => changes.filter(({ kind }) => kind === "recall");
