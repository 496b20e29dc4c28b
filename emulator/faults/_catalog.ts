import type * as v from "valibot";
import type { FaultRule } from "./fault_rule.ts";

/** A named set of rules. */
export interface Preset {
  description: string;
  rules: readonly FaultRule[];
}

/** The faults that a service offers. */
export interface FaultCatalog {
  presets: Record<string, Preset>;
  /** The effects that its routes carry out, each with the schema of its `params`. Routes get the parsed ones. */
  effects: Record<string, v.GenericSchema<unknown, Record<string, unknown>>>;
}

/** The action of a rule that answers with a service's own error. */
export function serviceError(status: number, name: string, message: string): FaultRule {
  return { status, headers: { "x-amzn-errortype": name }, body: { message } };
}
