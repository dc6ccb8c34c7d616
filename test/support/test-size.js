/** True under `npm run test:unit`. */
export const IS_UNIT_RUN = import.meta.env?.MODE === "unit";

/** The number of cases or steps for a slow test: all of `count` under `npm test`, and a fifth under `npm run test:unit`. */
export const scaled = (count) => (IS_UNIT_RUN ? Math.ceil(count / 5) : count);
