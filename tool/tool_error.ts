/**
 * Thrown by a tool to tell the model why it did not do as asked. The model never sees the text of any other error.
 *
 * @example
 * ```ts
 * import { defineTool, ToolError } from "@scope/bedrock-agentcore/tool";
 *
 * defineTool({
 *   name: "call_back",
 *   description: "Has a person call the customer.",
 *   run() {
 *     throw new ToolError("Nobody is at the desk before 9:00.");
 *   },
 * });
 * ```
 */
export class ToolError extends Error {
  /** `"ToolError"`. */
  override readonly name = "ToolError";
}
