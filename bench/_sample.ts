/** Takes `rounds` samples of each contender in turn, so that all meet the same noise, and gives their medians. */
export async function medians<const T extends readonly (() => number | Promise<number>)[]>(
  rounds: number,
  contenders: T,
): Promise<{ [K in keyof T]: number }> {
  const samples = contenders.map((): number[] => []);
  // The first round only warms caches.
  for (let round = 0; round <= rounds; round++) {
    for (const [index, sample] of contenders.entries()) samples[index]!.push(await sample());
  }
  return samples.map((list) => list.slice(1).sort((a, b) => a - b)[rounds >> 1]) as { [K in keyof T]: number };
}

/** A contender whose sample is the milliseconds that `work` takes. */
export function timed(work: () => Promise<unknown>): () => Promise<number> {
  return async () => {
    const started = performance.now();
    await work();
    return performance.now() - started;
  };
}
