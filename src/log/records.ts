// The stored format of a thread: a head, which every write replaces, and named records. What a release has written must
// open in every later release (see docs/stored-format.md, and test/fixtures). A write drops any field of the head that
// it does not know, so a new field there, or a new value of an enum, needs a new `THREAD_FORMAT`.
export * from "./schemas/head.js";
export * from "./schemas/lanes.js";
export * from "./schemas/named.js";
export * from "./schemas/place.js";
export { NUMBER } from "./schemas/values.js";
