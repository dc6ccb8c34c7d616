import { clip, countTokens, fit } from "threadfold";

/** Runs each of `samples`, which are JSON, and returns what came of them as JSON. */
export async function runFitJobs(samples) {
  const results = [];
  for (const { job, input, options } of samples) results.push(await { fit, clip, countTokens }[job](input, options));
  return JSON.stringify(results);
}
