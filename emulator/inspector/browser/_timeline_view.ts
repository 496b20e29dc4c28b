import type { Lane, Span, Timeline } from "../_snapshot.ts";
import { h, type View } from "./_render.ts";
import { itemView, nameView } from "./_row_view.ts";
import type { Ui } from "./_ui.ts";

export function timelineView(ui: Ui, { ticks, folds, lanes, omitted }: Timeline): View {
  const axis = [
    ...ticks.map(({ at, label }) => h("span.tick", label, { style: spanStyle({ from: at, to: at }) })),
    ...folds.map((fold) => h("span.fold", fold.label, { style: spanStyle(fold) })),
  ];
  return h("div.timeline", [
    h("div.axis", [h("div.track", axis)], { "aria-hidden": "true" }),
    h("ul", lanes.map((lane) => laneView(ui, lane))),
    omitted > 0 && h("p.note", `${omitted} more operations are left out`),
  ]);
}

export function laneView(ui: Ui, lane: Lane): View {
  const { bars, heartbeats, depth, status, measure } = lane;
  const marks = [
    ...bars.map((bar) => h(`span.bar.${bar.shape}`, "", { style: spanStyle(bar), "data-tone": bar.tone })),
    ...heartbeats.map((at) => h("span.heartbeat", "", { style: spanStyle({ from: at, to: at }) })),
  ];
  const view = itemView(ui, "li.lane", lane, [
    nameView(lane),
    h("span.track", marks, status ? { role: "img", "aria-label": status, title: status } : {}),
    h("span.measure", measure),
  ]);
  view.props.style = `--depth: ${Math.min(depth, 8)}`;
  return view;
}

export function spanStyle({ from, to }: Span): string {
  return `left: ${from}%; width: ${Math.max(0, to - from).toFixed(2)}%`;
}
