// The index is loaded at the first key, since that of a large package is megabytes.
const input = document.getElementById("search");
const results = document.getElementById("results");
const MOST_RESULTS = 50;
let loading;

function loadIndex() {
  loading ??= new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: `${input.dataset.root}search-index.js` });
    script.onload = () => resolve(globalThis.SEARCH_INDEX);
    document.head.append(script);
  });
  return loading;
}

input.addEventListener("input", async () => {
  const index = await loadIndex();
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const hasAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  const byName = index.filter(([name]) => hasAll(name)).sort(([a], [b]) => a.length - b.length);
  const byProperty = index.filter(([name, , , properties]) => !hasAll(name) && hasAll(`${name} ${properties}`));
  const items = [...byName, ...byProperty].slice(0, MOST_RESULTS).map(([name, kind, path]) => {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("a"), { href: input.dataset.root + path, textContent: name }));
    item.append(` ${kind}`);
    return item;
  });
  results.replaceChildren(...(items.length > 0 ? items : ["Nothing matches."]));
  results.hidden = words.length === 0;
});
