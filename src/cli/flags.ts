import { Argument, InvalidArgumentError, Option } from "commander";
import { isObject, tryParseJson } from "../core/json.js";
import { FORMATS } from "../formats/codec.js";
import type { Rates } from "../replay/prices.js";

const POLICY_EXAMPLE = '{"protectTurns": 2}';

const UNITS: Readonly<Record<string, number>> = { "": 1, k: 1e3, m: 1e6 };

export function parseSize(text: string): number {
  const [, digits = "", unit = ""] =
    /^(\d+(?:\.\d+)?)([km]?)$/.exec(text.toLowerCase().replace(/[,_](?=\d{3}(\D|$))/g, "")) ?? [];
  const size = Number(digits) * (UNITS[unit] ?? 1);
  if (size >= 1 && (unit !== "" || !digits.includes("."))) return Math.round(size);
  throw new InvalidArgumentError("Give a number of tokens above zero, such as 32000 or 32k.");
}

export function parseCount(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export const within = (least: number, most: number) => (text: string) => {
  const count = parseCount(text);
  if (count >= least && count <= most) return count;
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

export const objectParser = (example: string) => (text: string) => {
  const object = tryParseJson(text);
  if (isObject(object)) return object;
  throw new InvalidArgumentError(`Give a JSON object, such as '${example}'.`);
};

function parseRates(text: string): Rates {
  const [, miss, hit] = /^(\d+|\d*\.\d+), ?(\d+|\d*\.\d+)$/.exec(text) ?? [];
  if (miss && hit) return { miss: Number(miss), hit: Number(hit) };
  throw new InvalidArgumentError(
    "Give two prices in dollars for a million tokens, uncached and cached, such as 3.75,0.30.",
  );
}

export const parseNames = (text: string): string[] => text.split(",").map((name) => name.trim());

export const fileArgument = () =>
  new Argument(
    "<file>",
    "a request body, messages as a JSON array or JSON Lines, or a coding agent's log; - reads stdin",
  );

export const threadArgument = () => new Argument("<thread>", "the thread's id, or enough of its start to be unique");

/** The flags that commands share. Each is named after the option that it sets. */
export const flags = {
  workspace: () =>
    new Option("--workspace <folder>", "the folder that holds the daily log").env("THREADFOLD_WORKSPACE"),
  store: () =>
    new Option(
      "--store <url>",
      "where threads are kept: sqlite:PATH, redis://… or postgres://… (default: a SQLite file in your data folder)",
    ).env("THREADFOLD_STORE"),
  limit: (byDefault: string) =>
    new Option("--limit <count>", `list at most this many (default: ${byDefault})`).argParser(parseCount),
  after: () => new Option("--after <time>", "only messages after this ISO 8601 time, such as 2026-03-01"),
  before: () => new Option("--before <time>", "only messages before this time"),
  roles: () =>
    new Option("--roles <roles>", "only messages with these roles, such as user,assistant").argParser(parseNames),
  budget: (byDefault = "the model's window, less room for the reply") =>
    new Option(
      "--budget <tokens>",
      `the most input tokens in a request, such as 32k (default: ${byDefault})`,
    ).argParser(parseSize),
  model: (byDefault = "the model that the file names") =>
    new Option("--model <name>", `the model to count tokens and apply rules for (default: ${byDefault})`),
  window: () =>
    new Option(
      "--window <tokens>",
      "the model's context window, used to work out the default budget (default: looked up by model name)",
    ).argParser(parseSize),
  format: () => new Option("--format <format>", "the file's format (default: detected)").choices(FORMATS),
  to: () => new Option("--to <format>", "convert the request to this format (default: no conversion)").choices(FORMATS),
  policy: () =>
    new Option("--policy <json>", `what to keep and cut, as JSON, such as '${POLICY_EXAMPLE}'`).argParser(
      objectParser(POLICY_EXAMPLE),
    ),
  ttl: (what: string, byDefault = "never") =>
    new Option(
      "--ttl-seconds <seconds>",
      `delete ${what} this long after its last message (default: ${byDefault})`,
    ).argParser(within(1, 10 ** 9)),
  prices: () =>
    new Option(
      "--prices <miss,hit>",
      "dollars per million input tokens, uncached and cached (default: the model's list prices)",
    ).argParser(parseRates),
};
