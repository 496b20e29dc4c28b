import { InputError } from "../core/_check.ts";
import type { Incoming } from "../core/_incoming.ts";

const CONTROL_HEADERS = new Set([
  "reset",
  "restore",
  "seed",
  "time",
  "advance",
  "virtual-time",
  "delay",
  "fault",
  "timeout",
  "snapshot",
  "branch",
  "at",
].map((name) => `x-mockingbird-${name}`));

/** Mockingbird's admin routes that this emulator leaves out, each with what to use in its place. */
const ROUTES: Record<string, string> = {
  snapshots: "use a namespace for each test, or POST /__admin/reset",
  checkpoints: "use a namespace for each test, or POST /__admin/reset",
  timeline: "use GET /__admin/requests",
  branches: "use a namespace for each branch",
  state: "use /__admin/scripts, /__admin/settings and /__admin/model-metrics",
  controls: "use /__admin/clock and /__admin/faults",
  latency: "use a rule with a delay in /__admin/faults",
};

/** Refuses Mockingbird's per-request control headers: to ignore one would let a test pass for the wrong reason. */
export function assertNoControlHeader({ headers }: Incoming): void {
  for (const name of headers.keys()) {
    if (!CONTROL_HEADERS.has(name)) continue;
    throw new InputError(
      `The header ${name} is not supported: per-request control is left out, so use the admin routes`,
    );
  }
}

/** Refuses an admin path that Mockingbird has and this emulator leaves out. */
export function assertNotLeftOut(path: string): void {
  const name = path.split("/")[1] ?? "";
  if (!Object.hasOwn(ROUTES, name)) return;
  throw new InputError(`/__admin/${name} is not supported: it is left out of this emulator, so ${ROUTES[name]}`, 404);
}
