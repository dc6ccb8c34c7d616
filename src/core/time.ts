import * as z from "zod";
import { must } from "./options.js";

/** A date, milliseconds since 1970, or ISO 8601 text. */
export type Time = Date | number | string;

export const toMilliseconds = (time: Time): number => new Date(time).getTime();

/** In UTC, such as 2026-04-08. */
export const formatDate = (time: Time): string => new Date(time).toISOString().replace(/T.*/, "");

export const isTime = (value: unknown): boolean =>
  (value instanceof Date || typeof value === "number" || (typeof value === "string" && /^\d{4}-\d\d/.test(value))) &&
  !Number.isNaN(toMilliseconds(value));

export const A_TIME = "a Date, milliseconds since 1970 or ISO 8601 text";
export const time = z.custom(isTime, must(A_TIME)).optional();

/** A hundred years. */
const MAX_TTL_SECONDS = 3_155_760_000;

export const ttlSeconds = z
  .number(must("a number of seconds, above zero and under a century"))
  .positive()
  .max(MAX_TTL_SECONDS)
  .optional();
