/** Where a module reports, with at most one object of details. `console` and Powertools' `Logger` both fit. */
export interface Logger {
  /** Reports detail that helps only while debugging. */
  debug(message: string, ...details: Record<string, unknown>[]): void;
  /** Reports the normal course of work. */
  info(message: string, ...details: Record<string, unknown>[]): void;
  /** Reports a problem that the work survives. */
  warn(message: string, ...details: Record<string, unknown>[]): void;
  /** Reports a failure. */
  error(message: string, ...details: Record<string, unknown>[]): void;
}
