import { isRecord } from "../commons/_is_record.ts";
import { type JobDocument, MAX_JOB_BYTES } from "../commons/_job.ts";
import { messageOf } from "../commons/_message_of.ts";

/** A job, or why the body is not one. A body that is `foreign` does not claim to be a job either. */
export type Parsed = { job: JobDocument } | { problem: string; foreign: boolean };

/** Why a body over the limit is not a job. */
export const TOO_LARGE = `the body must be at most ${MAX_JOB_BYTES} bytes`;

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string" && value !== "";
const isId: Check = (value) => isText(value) && (value as string).length <= 1024;
const optional = (check: Check): Check => (value) => value === undefined || check(value);

const FIELDS: [name: string, expectation: string, check: Check][] = [
  ["version", "the number 1", (value) => value === 1],
  ["region", "a string of 1 to 1024 characters", isId],
  ["callbackId", "a string of 1 to 1024 characters", isId],
  ["heartbeatTimeoutSeconds", "a number of 1 or more", optional((value) => typeof value === "number" && value >= 1)],
  ["timeoutSeconds", "a number above 0", optional((value) => typeof value === "number" && value > 0)],
  ["microvmId", "a non-empty string", optional(isText)],
  [
    "instance",
    'an object whose "expected", if present, is a non-empty string',
    optional((value) => isRecord(value) && optional(isText)(value.expected)),
  ],
];

/** Reads the body of `POST /invocations`. Unknown fields pass, so that the format can grow. */
export function parseJob(body: Uint8Array): Parsed {
  let document: unknown;
  try {
    document = JSON.parse(new TextDecoder().decode(body));
  } catch (error) {
    return {
      problem: body.length > MAX_JOB_BYTES ? TOO_LARGE : `the body must be JSON: ${messageOf(error)}`,
      foreign: true,
    };
  }
  if (!isRecord(document)) return { problem: "the body must be a JSON object", foreign: true };

  const foreign = !("callbackId" in document);
  if (body.length > MAX_JOB_BYTES) return { problem: TOO_LARGE, foreign };
  const broken = FIELDS.find(([name, , check]) => !check(document[name]));
  if (broken) return { problem: `"${broken[0]}" must be ${broken[1]}`, foreign };
  return { job: document as unknown as JobDocument };
}
