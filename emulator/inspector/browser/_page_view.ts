import type { Content, Section, Snapshot } from "../_snapshot.ts";
import type { DomDocument } from "./_dom.ts";
import { type Child, h, type View } from "./_render.ts";
import { clockTime, rowView } from "./_row_view.ts";
import type { Ui } from "./_ui.ts";

declare const document: DomDocument;

export function pageView(ui: Ui): View[] {
  const { link, snapshot, content } = ui;
  if (link === "locked") return [headerView(ui), h("main", [keyView(ui)])];
  const stale = content ? " This is the last that was seen of it." : "";
  const gone = snapshot && !snapshot.content &&
    (content ? `The namespace was closed.${stale}` : `There is no namespace "${snapshot.namespace}" now.`);
  const notice = link === "offline" ? `${ui.trouble}${stale} The page keeps trying.` : gone;
  const empty = !content ||
    (content.log.total + content.calls.total + content.requests.total === 0 && !ui.onlyProblems);
  return [
    headerView(ui, snapshot),
    h("main", [
      notice && h("p.notice", notice, { role: "alert" }),
      ...(empty ? [snapshot && emptyView(ui, snapshot)] : contentView(ui, content)),
    ]),
  ];
}

export function headerView(ui: Ui, snapshot?: Snapshot): View {
  const { link, content } = ui;
  const words = { connecting: "Connecting", live: "Live", locked: "Locked", offline: "Disconnected" };
  const tone = link === "live" ? "ok" : link === "offline" ? "bad" : "plain";
  const names = snapshot ? [...new Set([...snapshot.namespaces.map(({ name }) => name), snapshot.namespace])] : [];
  return h("header", [
    h("h1", [h("span", "Bedrock emulator"), h("span.muted", "Inspector")]),
    snapshot && h("label", [
      h("span.muted", "Namespace"),
      h("select", names.sort().map((name) => h("option", name, { key: name })), {
        value: snapshot.namespace,
        onchange: ({ currentTarget }) => ui.choose(currentTarget.value),
      }),
    ]),
    snapshot && h("button.control", "Only problems", { "aria-pressed": `${ui.onlyProblems}`, onclick: ui.filter }),
    h("span.spacer"),
    snapshot && content &&
    h("span.clock.muted", `${content.frozen ? "Clock frozen at" : "Clock"} ${clockTime(content.now).slice(0, 8)}`, {
      title: new Date(content.now).toISOString(),
    }),
    h("span.status", words[link], { role: "status", "data-tone": tone }),
  ]);
}

export function keyView(ui: Ui): View {
  return h("form.blank", [
    h("h2", "This emulator has an admin key"),
    h("p.muted", "Enter it to look inside. It is kept until this tab closes."),
    h("div.actions", [
      h("input", "", { id: "key", type: "password", required: "", autocomplete: "off", "aria-label": "Admin key" }),
      h("button.control", "Unlock"),
    ]),
    ui.trouble && h("p.cause", ui.trouble, { role: "alert", "data-tone": "bad" }),
  ], {
    onsubmit(event): void {
      event.preventDefault();
      ui.unlock(document.getElementById("key")!.value);
    },
  });
}

export function emptyView(ui: Ui, { namespace, namespaces }: Snapshot): View {
  const others = namespaces.filter(({ name, requests }) => name !== namespace && requests > 0).slice(-8).reverse();
  return h("div.blank", [
    h("h2", "Nothing has happened here yet"),
    h("p.muted", "Executions, model calls and sessions appear as they happen."),
    others.length > 0 && h("p.muted", "These namespaces have had requests:"),
    h(
      "div.actions",
      others.map(({ name }) => h("button.control", name, { key: name, onclick: () => ui.choose(name) })),
    ),
  ]);
}

export function contentView(ui: Ui, { executions, calls, sessions, requests, log }: Content): Child[] {
  return [
    sectionView(ui, "Executions", executions, "No durable function has run."),
    h("div.columns", [
      sectionView(ui, "Model calls", calls, "No model has been called."),
      sectionView(ui, "Sessions", sessions, "No agent has been invoked."),
    ]),
    requests.total > 0 && sectionView(ui, "Other failed requests", { ...requests, problems: 0 }, ""),
    log.total > 0 && sectionView(ui, "Log", { ...log, total: 0 }, ""),
  ];
}

export function sectionView(ui: Ui, title: string, { rows, total, problems, note }: Section, none: string): View {
  const FOLDED_ROWS = 8;
  const unfolded = ui.unfolded.has(title);
  const shown = rows.filter(({ id }, index) => unfolded || index < FOLDED_ROWS || ui.open.has(id));
  const all = rows.length < (ui.onlyProblems ? problems : total) ? "the latest" : "all";
  return h("section", [
    h("div.heading", [
      h("h2", title),
      total > 0 && h("span.muted", `${total}`),
      problems > 0 && h("span.problems", `${problems} ${problems === 1 ? "problem" : "problems"}`),
    ]),
    h("div.card", [
      h("ul", shown.map((row) => rowView(ui, row))),
      rows.length === 0 && h("p.none", total > 0 ? "No problems." : none),
      rows.length > FOLDED_ROWS &&
      h("button.more", unfolded ? "Show fewer" : `Show ${all} ${rows.length}`, { onclick: () => ui.unfold(title) }),
    ]),
    note && h("p.note", note),
  ], { key: title, "aria-label": title });
}
