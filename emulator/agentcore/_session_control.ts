import * as v from "valibot";
import { InputError } from "../core/_check.ts";
import type { LiveSession } from "./_live_session.ts";
import type { Sessions } from "./_sessions.ts";
import type { SessionControl, SessionSettings } from "./session.ts";

/** Each setting's schema, with its default. */
export const SESSION_SETTINGS: Record<keyof SessionSettings, v.GenericSchema> = {
  maxSessions: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 64),
  pingIntervalMs: v.optional(v.pipe(v.number(), v.minValue(10), v.maxValue(3_600_000)), 2000),
};

/** The public controls. `sessions` gives the namespace's current state, which a reset replaces. */
export function sessionControl(sessions: () => Sessions): SessionControl {
  async function eachLive(verb: string, id: string, action: (session: LiveSession) => Promise<void>): Promise<void> {
    const found = sessions().withId(id);
    if (found.length === 0) throw new InputError(`Cannot ${verb} session "${id}": no live session has that ID`, 404);
    await Promise.all(found.map(action));
  }

  return {
    sessions: (query) => sessions().list(query?.ended),
    agentRuntimeArn: (name) => sessions().arn(name),
    killSession: (id) =>
      eachLive("kill", id, (session) => {
        session.end("killed");
        return session.gone();
      }),
    replaceSession: (id) =>
      eachLive("replace", id, async (session) => {
        session.end("replaced");
        const fresh = await sessions().open(session.address);
        await Promise.all([session.gone(), fresh.ready]);
      }),
  };
}
