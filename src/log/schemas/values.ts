// The kinds of value that stored records have in common.
import * as z from "zod";
import { isObject, type JsonObject } from "../../core/json.js";
import { FORMATS } from "../../formats/codec.js";

export const whole = z.int().min(0);
/** Milliseconds since 1970, as far as a `Date` reaches. */
export const time = z.number().min(-8.64e15).max(8.64e15);
export const format = z.enum(FORMATS);
/** Passed on as it is, so its keys keep their order. */
export const object = z.custom<JsonObject>(isObject);
/** The keys that lead to a value inside a message or a body. */
export const keys = z.array(z.string());

/** The number of a record in its lane, from 1. */
export const NUMBER = z.int().positive();
export const pointer = NUMBER.optional();
