// Records that are found by a name, and not by a number in a lane.
import * as z from "zod";
import { CUT } from "../../request/checkpoint-record.js";
import { NUMBER, time } from "./values.js";

/** The cuts that `maxToolOutputTokens` made in one large message, under the settings that `key` names. It is a cache. */
export const CLIP = z.object({ key: z.string(), cuts: z.array(CUT) });

/** How erased content is recognised when a client sends it again. Each key is a salted hash. */
export const ERASURES = z.object({
  /** The hash that a path is stored under, by the one that it has with its last message erased. */
  paths: z.record(z.string(), z.string()),
  /** Where the erased form of an opening system message is, by the message as it was. */
  prompts: z.record(z.string(), z.tuple([z.enum(["message", "prompt"]), NUMBER])),
  /** The body that has the erased form of a field, by the field as it was. */
  fields: z.record(z.string(), NUMBER),
});

/** One value of a metric. `latest` is the latest time of it and all those recorded before it. */
export const POINT = z.object({ at: time, value: z.number(), latest: time });

export type Erasures = z.infer<typeof ERASURES>;
