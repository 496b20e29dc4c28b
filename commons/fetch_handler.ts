/** A server as a function, in the form that `Deno.serve`, `Bun.serve` and `srvx` take. */
export type FetchHandler = (request: Request) => Response | Promise<Response>;
