import { defaultSerdes, type DurableContext } from "@aws/durable-execution-sdk-js";
import type { InstanceCheck } from "./_deliver.ts";

/** The instance that accepted a session's first job. */
export interface FirstInstance extends InstanceCheck {
  /** Completes the record, also when no instance was named. */
  close(): Promise<void>;
}

/**
 * Remembers the first instance across replay, in the operation `<name>.instance`.
 *
 * The jobs' own checkpoints cannot serve: a replay skips every job inside a finished `map` or child context. And the
 * record is a context, because a step that waited for the first job would keep the function from suspending.
 */
export function firstInstance(context: DurableContext, name: string): FirstInstance {
  let instanceId: string | undefined;
  let record: (instanceId: string | undefined) => void;
  const named = new Promise<string | undefined>((resolve) => record = resolve);
  const recorded = context
    .runInChildContext<string | undefined>(`${name}.instance`, () => named, {
      subType: "AgentcoreInstance",
      serdes: defaultSerdes,
    })
    .then((stored) => void (instanceId = stored));

  return {
    expected: () => instanceId,
    found: (found) => record(instanceId ??= found),
    close(): Promise<void> {
      record(undefined);
      return recorded;
    },
  };
}
