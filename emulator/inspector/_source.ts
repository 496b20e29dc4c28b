import type { Namespace } from "../namespace.ts";
import type { Detail, Row } from "./_snapshot.ts";

/** What rows are made from. */
export interface Source {
  namespace: Namespace;
  now: number;
  /** The IDs of the rows and lanes that are open on the page. */
  open: ReadonlySet<string>;
}

/** A row whose detail is made only when it is open. */
export interface Draft extends Omit<Row, "detail"> {
  detail(): Detail;
}
