/** For the items of a `forEach`, and the rounds of a `while`. */
export const LOOP_LIMIT = 100_000;
/** The most shares that `spreadOver` takes. */
export const MAX_SPREAD = 32;
