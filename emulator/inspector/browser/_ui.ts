import type { Content, Snapshot } from "../_snapshot.ts";

/** The page's state, and what its user can do. */
export interface Ui {
  link: "connecting" | "live" | "locked" | "offline";
  /** Why the page is locked or offline. */
  trouble: string;
  snapshot?: Snapshot;
  /** The chosen namespace's latest content, which stays when the namespace or the emulator goes. */
  content?: Content | undefined;
  onlyProblems: boolean;
  open: Set<string>;
  /** The titles of the sections that show all their rows. */
  unfolded: Set<string>;
  toggle(id: string): void;
  unfold(title: string): void;
  filter(): void;
  choose(namespace: string): void;
  unlock(key: string): void;
}
