/** The page's colours, frame and controls. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0e1014);
  --card: light-dark(#ffffff, #171a20);
  --well: light-dark(#f6f7f9, #111318);
  --rule: light-dark(#e2e5ea, #292e37);
  --text: light-dark(#1b1f27, #e4e7ec);
  --muted: light-dark(#626b7a, #939cab);
  --accent: light-dark(#2563d4, #6ea3ff);
  --bad: light-dark(#c62f35, #ff8585);
  --mono: 12px/1.6 ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
  scrollbar-gutter: stable;
  background: var(--page);
}
[data-tone=ok] { --tone: light-dark(#1a8456, #4cc38a); }
[data-tone=busy] { --tone: var(--accent); }
[data-tone=plain] { --tone: light-dark(#8d96a5, #6f7888); }
[data-tone=warn] { --tone: light-dark(#9a5b00, #e8b04b); }
[data-tone=bad] { --tone: var(--bad); }

* { box-sizing: border-box; margin: 0; padding: 0; min-width: 0; }
body {
  color: var(--text);
  font: 13px/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, Helvetica, Arial, sans-serif;
  font-variant-numeric: tabular-nums;
}
ul, ol { list-style: none; }
b, h1, h2 { font-weight: 600; }
h1, h2 { font-size: 14px; }
button, select, input { font: inherit; color: inherit; background: none; border: 0; }
button { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; border-radius: 6px; }
.muted { color: var(--muted); font-weight: 400; }

header, main { max-width: 1440px; margin-inline: auto; padding-inline: clamp(12px, 2.5vw, 32px); }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 12px; min-height: 62px; padding-block: 16px; }
h1, label { display: flex; align-items: center; gap: 8px; }
h1 { margin-right: 16px; font-size: 15px; }
.spacer { flex: 1; }
select, input, .control {
  height: 30px; padding: 0 10px; background: var(--card); border: 1px solid var(--rule); border-radius: 6px;
}
select { max-width: 200px; text-overflow: ellipsis; }
select:hover, .control:hover { border-color: var(--muted); }
.control[aria-pressed=true] { color: var(--card); background: var(--text); border-color: var(--text); }
.status { white-space: nowrap; }
.status::before {
  content: ""; display: inline-block; width: 7px; height: 7px; margin: 0 7px 1px 0; border-radius: 50%;
  background: var(--tone);
}

main { display: grid; gap: 20px; padding-bottom: 28px; }
.columns { display: grid; grid-template-columns: 1fr 1fr; gap: 20px; }
.heading { display: flex; align-items: baseline; gap: 8px; margin: 0 2px 8px; }
.problems { color: var(--bad); }
.card, .notice, .blank { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
.card { overflow: clip; container-type: inline-size; }
.none { padding: 10px 14px; color: var(--muted); }
.note { margin: 8px 2px 0; color: var(--muted); overflow-wrap: anywhere; }
.more { width: 100%; padding: 8px; color: var(--accent); border-top: 1px solid var(--rule); }
.notice {
  position: sticky; top: 8px; z-index: 2; padding: 10px 14px; overflow-wrap: anywhere;
  background: light-dark(#fff7e6, #2a2212); border-color: light-dark(#ecd29b, #57451c);
}
.blank { display: grid; justify-items: center; gap: 6px; padding: 72px 20px; text-align: center; }
.actions { display: flex; flex-wrap: wrap; justify-content: center; gap: 8px; }
.actions:not(:empty) { margin-block: 10px; }

@media (max-width: 1000px) { .columns { grid-template-columns: 1fr; } }
@media (max-width: 760px) {
  .clock { display: none; }
  h1 { width: calc(100% - 130px); margin: 0; }
  header > label, header > .control { order: 1; }
}
`;
