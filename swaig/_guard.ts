import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { equalSecrets } from "../commons/_equal_secrets.ts";
import type { SwaigCredentials, SwaigSignature } from "./swaig_auth.ts";

/** A request that the webhook turns away. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** What is wrong with configured credentials, such as a password from a variable that is not set. */
export function faultInCredentials(auth: SwaigCredentials): string | undefined {
  for (const key of ["username", "password"] as const) {
    if (typeof auth[key] !== "string" || auth[key] === "") return `auth.${key} must be a string that is not empty`;
  }
  return auth.username.includes(":") ? "auth.username must not have a colon" : undefined;
}

/** Refuses a request that lacks these credentials. */
export function checkCredentials(request: Request, { username, password }: SwaigCredentials): void {
  const token = request.headers.get("authorization")?.match(/^Basic +(\S+)$/i)?.[1];
  if (!token) throw new Refusal(401, "it has no Basic credentials");
  if (!equalSecrets(Buffer.from(token, "base64").toString(), `${username}:${password}`)) {
    throw new Refusal(401, "its credentials are wrong");
  }
}

/** Refuses a request that SignalWire did not sign. */
export function checkSignature(request: Request, body: Uint8Array, { key, url = request.url }: SwaigSignature): void {
  const sha256 = request.headers.get("x-signalwire-sha256-signature");
  const given = sha256 ?? request.headers.get("x-signalwire-signature");
  if (given === null) throw new Refusal(401, "it has no SignalWire signature");
  // The URL is signed as it was configured, less its credentials, so it must not be normalised.
  const signedUrl = url.replace(/^(\w+:\/\/)[^/?#]*@/, "$1");
  const expected = createHmac(sha256 === null ? "sha1" : "sha256", key).update(signedUrl).update(body).digest("hex");
  if (!equalSecrets(given, expected)) throw new Refusal(401, "its signature does not match the URL and the body");
}
