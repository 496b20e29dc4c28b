/** Milliseconds, or a number with a unit, such as `"90s"` or `"1.5h"`. */
export type Duration = number | `${number}${"ms" | "s" | "m" | "h" | "d"}`;

/** A moment: epoch milliseconds, an ISO 8601 string or a `Date`. */
export type Instant = number | string | Date;

/** A namespace's time. Every delay, wait, timeout and session lifetime in the namespace runs on it. */
export interface Clock {
  /** The time in epoch milliseconds. */
  now(): number;
  /** Stops time, until `advance` or `set` moves it or `unfreeze` lets it run. */
  freeze(): void;
  /** Lets time run on from where it stands. */
  unfreeze(): void;
  /** Moves time forward, and fires what falls due in order. */
  advance(duration: Duration): void;
  /** Moves time to a moment, and fires what falls due in order. */
  set(instant: Instant): void;
  /** How many delays and timeouts are waiting on it. A test can wait for one before it steps a frozen clock. */
  pendingTimers(): number;
}
