import { Buffer } from "node:buffer";

/** Reads a request's body, or gives `undefined` as soon as it is known to be over `limit` bytes. */
export async function readBody(request: Request, limit: number): Promise<Uint8Array | undefined> {
  const declared = request.headers.get("content-length");
  if (declared !== null) {
    if (Number(declared) > limit) return undefined;
    const body = new Uint8Array(await request.arrayBuffer());
    return body.length > limit ? undefined : body;
  }

  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling would destroy the socket before the caller's refusal is on it.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
