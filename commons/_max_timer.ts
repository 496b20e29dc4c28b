/** `setTimeout` fires at once when it is given more than this, which is 24 days. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
