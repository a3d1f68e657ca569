/** How many periods one poll may check. */
export const MAX_POLLED_PERIODS = 2000;
