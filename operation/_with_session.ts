import { defaultSerdes, type DurableContext } from "@aws/durable-execution-sdk-js";
import type { Runtime } from "./_arguments.ts";
import { callAgentcore } from "./_call_agentcore.ts";
import { causeOf } from "./_describe.ts";
import { retryTransient } from "./_retry_transient.ts";

/** A runtime session that jobs can be sent to. */
export interface Session {
  runtime: Runtime;
  runtimeSessionId: string;
}

/** Runs `body` between the steps that name a session and stop it. */
export async function withSession<T>(
  context: DurableContext,
  name: string,
  runtime: Runtime,
  body: (session: Session) => Promise<T>,
): Promise<T> {
  const runtimeSessionId = await context.step<string>(`${name}.session`, () => Promise.resolve(crypto.randomUUID()), {
    subType: "AgentcoreSessionId",
    serdes: defaultSerdes,
  });
  const session = { runtime, runtimeSessionId };
  try {
    return await body(session);
  } finally {
    await stop(context, name, session);
  }
}

/** Never rejects: a session that cannot be stopped costs money, but the job's outcome stands. */
async function stop(context: DurableContext, name: string, { runtime, runtimeSessionId }: Session): Promise<void> {
  const { agentRuntimeArn, qualifier, retryStrategy = retryTransient } = runtime;
  const send = (): Promise<void> =>
    callAgentcore(context, runtime, "StopRuntimeSession", async ({ sdk, client, abortSignal }) => {
      const command = new sdk.StopRuntimeSessionCommand({ agentRuntimeArn, qualifier, runtimeSessionId });
      await client.send(command, { abortSignal }).catch((error) => {
        const ended = error.name === "ResourceNotFoundException" || error.$metadata?.httpStatusCode === 404;
        if (!ended) throw error;
      });
    });

  try {
    await context.step(`${name}.stop`, send, { subType: "AgentcoreStop", serdes: defaultSerdes, retryStrategy });
  } catch (error) {
    const { type, message } = causeOf(error);
    const advice = type === "AccessDeniedException"
      ? ". Allow the function's role bedrock-agentcore:StopRuntimeSession on the runtime and its endpoints"
      : "";
    context.logger.error(
      `Cannot stop session ${runtimeSessionId} of "${name}": ${type}: ${message}. It ends by itself at the runtime's ` +
        `idle timeout, or at its maxLifetime while the handler still runs${advice}`,
    );
  }
}
