/** How a thing stands. `warn` and `bad` are problems. */
export type Tone = "ok" | "busy" | "plain" | "warn" | "bad";

/** All that the page shows at one moment. Every text in it is cut to length, and every list has a bound. */
export interface Snapshot {
  namespace: string;
  namespaces: { name: string; requests: number }[];
  /** Absent when there is no namespace of that name. */
  content?: Content;
}

export interface Content {
  now: number;
  frozen: boolean;
  executions: Section;
  calls: Section;
  sessions: Section;
  /** The failed requests that are not model calls. */
  requests: Section;
  log: Section;
}

export interface Section {
  /** Newest first. */
  rows: Row[];
  /** These two count the rows that were left out as well. */
  total: number;
  problems: number;
  note?: string | undefined;
}

/** One line that opens. */
export interface Item {
  /** It stays the same from one snapshot to the next. */
  id: string;
  tone: Tone;
  status: string;
  title: string;
  subtitle: string;
  /** Its duration or size. */
  measure: string;
  /** What went wrong. */
  cause?: string | undefined;
  /** Only when it is open. */
  detail?: Detail | undefined;
}

export interface Row extends Item {
  at: number;
}

export interface Detail {
  timeline?: Timeline;
  texts?: { label: string; text: string }[];
  facts?: [label: string, value: string][];
  log?: { lines: Line[]; omitted: number };
}

export interface Line {
  at: number;
  tone: Tone;
  source: string;
  message: string;
  fields: string;
  stack?: string | undefined;
}

/** Places are percentages of the timeline's width. */
export interface Span {
  from: number;
  to: number;
}

export interface Axis {
  ticks: { at: number; label: string }[];
  /** The quiet stretches that are not to scale. */
  folds: (Span & { label: string })[];
}

export interface Timeline extends Axis {
  lanes: Lane[];
  /** How many operations have no lane. */
  omitted: number;
}

export interface Lane extends Item {
  depth: number;
  bars: (Span & { shape: "work" | "idle" | "group" | "point"; tone: Tone })[];
  heartbeats: number[];
}
