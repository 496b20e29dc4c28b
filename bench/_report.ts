/** A bound on a ratio. */
export type Target = { min: number } | { max: number };

/** Prints our figure, the one that it is held against, and their ratio. */
export function report(
  name: string,
  unit: string,
  ours: number,
  [label, other]: [string, number],
  target?: Target,
): void {
  const ratio = ours / other;
  const columns = [
    name.padEnd(38),
    `${figure(ours)} ${unit}`.padStart(14),
    `${figure(other)} ${unit}`.padStart(14),
    label.padEnd(18),
    `${ratio.toFixed(2)}x`.padStart(7),
    target ? verdict(ratio, target) : "",
  ];
  console.log(`  ${columns.join("  ")}`.trimEnd());
}

function figure(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

function verdict(ratio: number, target: Target): string {
  if ("min" in target) return `${ratio >= target.min ? "meets" : "MISSES"} ${target.min}x or more`;
  return `${ratio <= target.max ? "meets" : "MISSES"} ${target.max}x or less`;
}
