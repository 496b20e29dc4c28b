import { isIP } from "node:net";
import { equalSecrets } from "../../commons/_equal_secrets.ts";
import { InputError } from "../core/_check.ts";
import type { Incoming } from "../core/_incoming.ts";

/** Names that public DNS cannot serve, so that no web page can rebind them: single labels, and reserved suffixes. */
const LOCAL_NAME = /^[^.]+$|\.(localhost|local|internal|test)$/;

/** Refuses a request that lacks the admin key, or that a web page made behind its user's back. */
export function guard({ headers }: Incoming, adminKey: string | undefined, open: boolean): void {
  const host = headers.get("host");
  const origin = headers.get("origin");
  const foreignSite = ["cross-site", "same-site"].includes(headers.get("sec-fetch-site") ?? "");
  const followsLink = open && headers.get("sec-fetch-mode") === "navigate";
  if ((origin !== null && origin.replace(/^https?:\/\//, "") !== host) || (foreignSite && !followsLink)) {
    throw new InputError("The admin routes refuse cross-origin requests", 403);
  }

  if (adminKey) {
    if (open || equalSecrets(headers.get("x-mockingbird-admin-key") ?? "", adminKey)) return;
    throw new InputError("The x-mockingbird-admin-key header is missing or wrong", 401);
  }
  const name = host?.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1").toLowerCase();
  if (name !== undefined && !isIP(name) && !LOCAL_NAME.test(name)) {
    throw new InputError(`The admin routes refuse the host "${name}": use localhost, an address or an admin key`, 403);
  }
}
