/** The HTTP Basic credentials that SignalWire takes from the webhook's URL. Prefer URL-safe characters. */
export interface SwaigCredentials {
  /** The user name, with no colon. */
  username: string;
  /** The password. */
  password: string;
}

/** What it takes to check SignalWire's signature on a request. */
export interface SwaigSignature {
  /** The project's signing key. */
  key: string;
  /** The webhook's public URL, query included. The default is the request's own, which a proxy may have changed. */
  url?: string;
}
