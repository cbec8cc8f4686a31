// The console's only style sheet and its only script.

export const STYLE = `
:root { color-scheme: light dark; --line: #8884; --soft: #8881; --dim: #777; --link: #2563c9;
  --good: #187a3c; --bad: #c42b2b; --warn: #9a6400; }
@media (prefers-color-scheme: dark) {
  :root { --dim: #999; --link: #7aaefc; --good: #5ccb84; --bad: #f47c7c; --warn: #e3b341; }
}
body { margin: 0; font: 15px/1.5 system-ui, sans-serif; }
header { display: flex; gap: 1.5rem; align-items: center; padding: 0.7rem 1.5rem; border-bottom: 1px solid var(--line); }
header form { margin-left: auto; }
main { max-width: 76rem; margin: auto; padding: 0.5rem 1.5rem 3rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin-top: 2rem; }
h3 { font-size: 1rem; margin: 1.2rem 0 0.2rem; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
nav { display: flex; gap: 1.5rem; margin: 1rem 0; }
nav a[aria-current] { color: inherit; font-weight: 600; border-bottom: 2px solid var(--link); }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.35rem 1rem 0.35rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { color: var(--dim); font-weight: 500; }
td { overflow-wrap: anywhere; min-width: 4rem; }
pre { margin: 0; white-space: pre-wrap; font: 13px/1.6 ui-monospace, monospace; }
input, button { font: inherit; padding: 0.25rem 0.6rem; }
.dim { color: var(--dim); }
.succeeded, .added, .done { color: var(--good); }
.failed, .removed, .error, .mandatory { color: var(--bad); }
.running, .changed, .cancelled, .warning, .advisory { color: var(--warn); }
.graph { overflow: auto; padding: 1rem; background: var(--soft); }
.graph rect { fill: Canvas; stroke: var(--dim); }
.graph .focus rect { stroke: var(--link); stroke-width: 2; }
.graph text { fill: CanvasText; font-size: 13px; }
.graph text.dim { fill: var(--dim); font-size: 11px; }
.graph path { fill: none; stroke: var(--link); }
.graph path.parent { stroke: var(--dim); stroke-dasharray: 4 3; }
`;

/** A page that is live is fetched again until it no longer is. Any instance can answer that. */
export const SCRIPT = `
async function follow() {
  if (!document.querySelector("main[data-live]")) return;
  const began = Date.now();
  try {
    const response = document.hidden ? undefined : await fetch(location.href);
    if (response && response.status < 500) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const [shown, fresh] = [document, page].map((each) => each.querySelector("main"));
      if (shown.outerHTML !== fresh.outerHTML) shown.replaceWith(fresh);
    }
  } catch {
    // The server may be restarting.
  }
  setTimeout(follow, Math.max(1000, 5 * (Date.now() - began)));
}
setTimeout(follow, 1000);
`;
