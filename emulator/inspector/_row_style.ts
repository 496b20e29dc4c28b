/** The look of rows, their details and timelines. */
export const ROW_STYLE = `
.row + .row { border-top: 1px solid var(--rule); }
.line { display: grid; align-items: center; column-gap: 12px; width: 100%; text-align: left; }
.line:hover, .more:hover { background: color-mix(in srgb, var(--muted) 8%, transparent); }
.row > .line { grid-template-columns: 6px 98px 1fr auto 54px; padding: 10px 14px; }
.row > .line::before {
  content: ""; width: 6px; height: 6px; border: solid var(--muted); border-width: 0 1.5px 1.5px 0;
  box-sizing: border-box; rotate: -45deg;
}
.row > .line[aria-expanded=true]::before { rotate: 45deg; translate: 0 -2px; }
.name { overflow: hidden; color: var(--muted); white-space: nowrap; text-overflow: ellipsis; }
.name > * { unicode-bidi: isolate; }
.name > b { margin-right: 8px; color: var(--text); }
.measure, time { color: var(--muted); text-align: right; white-space: nowrap; }
.cause { color: var(--tone); white-space: pre-wrap; overflow-wrap: anywhere; }
[data-tone=plain] > .cause, [data-tone=busy] > .cause { color: var(--muted); }
.row > .cause { margin-top: -2px; padding: 0 14px 10px 32px; }

.detail { display: grid; gap: 12px; }
.row > .detail { padding: 2px 14px 14px 32px; }
h3, dt { color: var(--muted); font-size: 12px; font-weight: 400; }
h3 { margin-bottom: 4px; }
dl { display: flex; flex-wrap: wrap; gap: 6px 24px; }
dd { font: var(--mono); overflow-wrap: anywhere; }
pre, .log {
  max-height: 320px; overflow: auto; padding: 8px 10px; font: var(--mono); white-space: pre-wrap;
  overflow-wrap: anywhere; background: var(--well); border-radius: 6px;
}
/* A reversed column starts at its end, and stays there as lines come. */
.log { display: flex; flex-direction: column-reverse; }
.log li[data-tone] { display: grid; grid-template-columns: 12ch 9ch 1fr; column-gap: 1.5ch; }
summary { width: fit-content; cursor: pointer; }
.source { color: var(--muted); }
.log :is([data-tone=warn], [data-tone=bad]) .message { color: var(--tone); }

.timeline { position: relative; padding-top: 24px; --columns: clamp(130px, 28%, 340px) 1fr 56px; }
.axis { position: absolute; inset: 0; display: grid; grid-template-columns: var(--columns); column-gap: 12px; }
.axis .track { grid-column: 2; color: var(--muted); font-size: 11px; white-space: nowrap; }
.track { position: relative; align-self: stretch; }
.track > * { position: absolute; }
.tick, .fold { inset-block: 0; }
.tick { border-left: 1px solid var(--rule); text-indent: 5px; }
.fold { text-align: center; background: var(--well); border-inline: 1px dashed var(--rule); }
.lane { position: relative; --indent: calc(var(--depth) * 14px); }
.lane > .line { grid-template-columns: var(--columns); height: 26px; border-radius: 4px; }
.lane .name { padding-left: var(--indent); }
.lane .name > b { font-weight: 400; }
.lane .name > .muted { font-size: 12px; }
.lane[data-tone=bad] .name > b { color: var(--tone); }
.lane > .line[aria-expanded=true] .name > b { font-weight: 600; }
.lane > .cause { width: fit-content; margin: 0 0 4px var(--indent); font-size: 12px; background: var(--card); }
.lane > .detail {
  margin: 2px 0 8px var(--indent); padding: 10px 12px; background: var(--card); border: 1px solid var(--rule);
  border-radius: 6px;
}
.bar { top: 8px; height: 10px; min-width: 3px; border-radius: 2px; background: var(--tone); }
.bar.idle { background: color-mix(in srgb, var(--tone) 16%, var(--card)); box-shadow: inset 0 0 0 1px var(--tone); }
.bar.group { top: 11px; height: 4px; opacity: 0.55; }
.bar.point { top: 8px; min-width: 10px; margin-left: -5px; border: 1px solid var(--card); border-radius: 50%; }
.heartbeat { top: 5px; height: 16px; min-width: 2px; margin-left: -1px; border-radius: 1px; background: var(--tone); }

@container (max-width: 520px) {
  .row > .line { grid-template-columns: 6px 98px 1fr auto; column-gap: 8px; }
  .row > .line time, .source, .tick:nth-child(even) { display: none; }
  .row > .detail, .row > .cause { padding-left: 14px; }
  .timeline { --columns: 40% 1fr 52px; }
  .log li[data-tone] { display: block; }
  .log li + li { margin-top: 4px; }
}
@media (forced-colors: active) { .bar, .heartbeat, .status::before { forced-color-adjust: none; } }
`;
