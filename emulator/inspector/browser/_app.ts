import type { Content, Snapshot } from "../_snapshot.ts";
import type { DomDocument, DomHistory } from "./_dom.ts";
import { pageView } from "./_page_view.ts";
import { renderChildren, type View } from "./_render.ts";
import type { Ui } from "./_ui.ts";

declare const document: DomDocument;
declare const history: DomHistory;

/** Runs the page: asks for snapshots, and draws them. */
export function start(locked: boolean): void {
  const POLL_MS = 500;
  const MAX_OPEN = 40;
  let namespace = new URLSearchParams(location.search).get("namespace");
  let key = sessionStorage.getItem("adminKey") ?? "";
  let drawn: View[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let turn = 0;

  const ui: Ui = {
    link: locked && !key ? "locked" : "connecting",
    trouble: "",
    onlyProblems: false,
    open: new Set(),
    unfolded: new Set(),
    toggle(id): void {
      if (!ui.open.delete(id)) open(id);
      refresh();
    },
    unfold(title): void {
      if (!ui.unfolded.delete(title)) ui.unfolded.add(title);
      draw();
    },
    filter(): void {
      ui.onlyProblems = !ui.onlyProblems;
      refresh();
    },
    choose(name): void {
      namespace = name;
      history.replaceState(null, "", `?${new URLSearchParams({ namespace })}`);
      refresh();
    },
    unlock(given): void {
      sessionStorage.setItem("adminKey", key = given);
      refresh();
    },
  };

  function open(id: string): void {
    ui.open.add(id);
    if (ui.open.size > MAX_OPEN) ui.open.delete([...ui.open][0]!);
  }

  function draw(): void {
    const views = pageView(ui);
    renderChildren(document.getElementById("app")!, drawn, views);
    drawn = views;
  }

  async function refresh(): Promise<void> {
    clearTimeout(timer);
    const mine = ++turn;
    const began = performance.now();
    const query = new URLSearchParams([...ui.open].map((id) => ["open", id]));
    if (namespace !== null) query.set("namespace", namespace);
    if (ui.onlyProblems) query.set("problems", "1");
    const { link, trouble, snapshot } = await load(query, key);
    if (mine !== turn) return;

    Object.assign(ui, { link, trouble });
    if (snapshot) {
      if (snapshot.namespace !== ui.snapshot?.namespace) {
        ui.content = undefined;
        ui.open.clear();
      }
      const fresh = snapshot.content ? rowsToOpen(ui.content, snapshot.content).filter((id) => !ui.open.has(id)) : [];
      Object.assign(ui, { snapshot, content: snapshot.content ?? ui.content });
      fresh.forEach(open);
      if (fresh.length > 0) return refresh();
    }
    draw();
    if (link === "locked") return document.getElementById("key")!.focus();
    // However much a namespace holds, the page takes no more than a fifth of the emulator's time.
    timer = setTimeout(poll, Math.max(POLL_MS, Math.min(10_000, 4 * (performance.now() - began))));
  }

  function poll(): void {
    if (document.hidden) timer = setTimeout(poll, POLL_MS);
    else refresh();
  }

  draw();
  if (ui.link === "locked") document.getElementById("key")!.focus();
  else refresh();
}

/** Never rejects. */
export async function load(query: URLSearchParams, key: string): Promise<Pick<Ui, "link" | "trouble" | "snapshot">> {
  const refused = { link: "locked", trouble: key && "That is not the admin key." } as const;
  // A header cannot carry such a key, and fetch would report it as it does a lost connection.
  if (/[^ -\xff]/.test(key)) return refused;
  try {
    const response = await fetch(`${location.pathname.replace(/\/$/, "")}/snapshot?${query}`, {
      headers: { "x-mockingbird-admin-key": key },
      signal: AbortSignal.timeout(10_000),
    });
    if (response.status === 401) return refused;
    const body = await response.json();
    if (response.ok) return { link: "live", trouble: "", snapshot: body as Snapshot };
    return { link: "offline", trouble: `${body.error?.message ?? body.message}.` };
  } catch {
    return { link: "offline", trouble: "The emulator does not answer." };
  }
}

/** When executions or sessions first appear, the latest problem among them, or else the latest of all. */
export function rowsToOpen(before: Content | undefined, after: Content): string[] {
  return (["executions", "sessions"] as const).flatMap((name) => {
    const { rows } = after[name];
    const known = new Set(before?.[name].rows.map(({ id }) => id));
    if (rows.some(({ id }) => known.has(id))) return [];
    return (rows.find(({ tone }) => tone === "bad") ?? rows[0])?.id ?? [];
  });
}
