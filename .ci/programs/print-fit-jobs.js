import { runFitJobs } from "./fit-jobs.js";
import { SAMPLES } from "./samples.js";

runFitJobs(SAMPLES).then(console.log);
