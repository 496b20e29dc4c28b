import { isRecord } from "../../commons/_is_record.ts";
import { invalid, type ServiceError } from "../core/_service_error.ts";

/** A place in a request's JSON. Reading it as the wrong type refuses the request by path, and never quotes a value. */
export class Field {
  readonly value: unknown;
  /** Such as `messages.0.content`. */
  readonly path: string;

  constructor(value: unknown, path = "") {
    this.value = value;
    this.path = path;
  }

  /** A member that must be there. */
  get(key: string): Field {
    const member = this.optional(key);
    if (!member) throw this.#child(undefined, key).malformed("is required");
    return member;
  }

  /** A member that may be absent or `null`. */
  optional(key: string): Field | undefined {
    const value = this.record()[key];
    return value === undefined || value === null ? undefined : this.#child(value, key);
  }

  /** The one member of a union that is set. */
  member<Key extends string>(keys: readonly Key[]): [key: Key, member: Field] {
    const record = this.record();
    const [key, second] = keys.filter((key) => record[key] !== undefined && record[key] !== null);
    if (!key || second) throw this.malformed(`must set exactly one of ${keys.join(", ")}`);
    return [key, this.#child(record[key], key)];
  }

  record(): Record<string, unknown> {
    if (!isRecord(this.value)) throw this.malformed("must be an object");
    return this.value;
  }

  list(): Field[] {
    if (!Array.isArray(this.value)) throw this.malformed("must be an array");
    return this.value.map((item, index) => this.#child(item, index));
  }

  string(): string {
    if (typeof this.value !== "string") throw this.malformed("must be a string");
    return this.value;
  }

  strings(): string[] {
    return this.list().map((item) => item.string());
  }

  number(): number {
    if (typeof this.value !== "number") throw this.malformed("must be a number");
    return this.value;
  }

  /** A whole number from 1. */
  count(): number {
    if (!Number.isInteger(this.value) || this.number() < 1) throw this.malformed("must be a whole number from 1");
    return this.number();
  }

  boolean(): boolean {
    if (typeof this.value !== "boolean") throw this.malformed("must be true or false");
    return this.value;
  }

  oneOf<const T extends string | number>(values: readonly T[]): T {
    if (!values.includes(this.value as T)) throw this.malformed(`must be one of ${values.join(", ")}`);
    return this.value as T;
  }

  malformed(problem: string): ServiceError {
    return invalid(`Malformed input request: ${this.path || "the body"} ${problem}`);
  }

  #child(value: unknown, key: string | number): Field {
    return new Field(value, this.path ? `${this.path}.${key}` : String(key));
  }
}
