/** How a namespace's models answer, and what they refuse. */
export interface ModelSettings {
  /** The answer to an unscripted call. `OK.` by default. */
  defaultText: string;
  /** `mockingbird` adds that emulator's three clinic answers to the unscripted ones. `plain` by default. */
  defaults: "plain" | "mockingbird";
  /** Refuses a call that no script answers. Off by default. */
  strict: boolean;
  /** The characters in each delta of a stream. 16 by default. */
  chunkSize: number;
  /** The wait before each delta, on the namespace's clock. 0 by default. */
  delayMsPerChunk: number;
  /** Makes Nova Sonic answer after this many audio frames. At 0, the default, it waits for the block's end. */
  audioTurnChunks: number;
  /** `sha256`, the default, gives unrelated vectors. With `lexical`, texts that share words lie close. */
  embeddingMode: "sha256" | "lexical";
  /** The profile of rules that calls must pass. `documented` by default. */
  validation: "documented" | "live" | "off";
  /** The names of rules to skip. */
  disabledRules: readonly string[];
  /** `false` skips every rule about cache points. */
  validatePromptCaching: boolean;
  /** The only model IDs that the `live` profile accepts. When it is empty, any well-formed ID passes. */
  knownModels: readonly string[];
}
