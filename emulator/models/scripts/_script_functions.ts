import { messageOf } from "../../../commons/_message_of.ts";
import { check } from "../../core/_check.ts";
import { ServiceError } from "../../core/_service_error.ts";
import type { ModelCall } from "../model_call.ts";
import type { ScriptTurn } from "../script_turn.ts";
import { TURN } from "./_parse_turn.ts";

/** The failure of a script's function. It is a 400, so that no client retries it. */
export class ScriptFailure extends ServiceError {
  /** `message`, and then the cause, which may quote the prompt. */
  readonly fullMessage: string;

  constructor(scriptId: string, problem: string, cause: unknown) {
    super(400, "ValidationException", `Cannot run script "${scriptId}": its ${problem}`);
    this.fullMessage = `${this.message}: ${messageOf(cause)}`;
  }
}

export function callMatch(scriptId: string, match: (call: ModelCall) => unknown, call: ModelCall): boolean {
  let result: unknown;
  try {
    result = match(call);
  } catch (error) {
    throw new ScriptFailure(scriptId, "match function threw", error);
  }
  if (!(result instanceof Promise)) return Boolean(result);
  // Left alone, its rejection would end the process.
  result.catch(() => {});
  throw new ScriptFailure(scriptId, "match function returned a promise", "a match must be synchronous");
}

export async function callTurn(
  scriptId: string,
  index: number,
  turn: (call: ModelCall) => unknown,
  call: ModelCall,
): Promise<ScriptTurn> {
  let problem = "threw";
  try {
    const result = await turn(call);
    problem = "returned a bad turn";
    const parsed = check(TURN, result, "turn");
    if (parsed.expectToolResult) throw new Error("turn.expectToolResult: comes too late, so read call.toolResults");
    return parsed;
  } catch (error) {
    throw new ScriptFailure(scriptId, `function at turns[${index}] ${problem}`, error);
  }
}
