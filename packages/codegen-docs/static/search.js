// The index is loaded at the first key, since that of a large package is megabytes.
const input = document.getElementById("search");
const results = document.getElementById("results");
const FIRST_RESULTS = 50;
let loading;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Makes `has_issues`, `has-issues`, `HasIssues` and `hasIssues` the same. */
function normalize(text) {
  return text.toLowerCase().replace(/[-_]/g, "");
}

function loadIndex() {
  loading ??= new Promise((onload) =>
    document.head.append(element("script", { src: `${input.dataset.root}search-index.js`, onload })),
  ).then(() =>
    globalThis.SEARCH_INDEX.map(([name, kind, path, token, properties]) => {
      const names = normalize(`${name} ${token}`);
      return { name, kind, path, properties, names, everything: `${names} ${normalize(properties)}` };
    }),
  );
  return loading;
}

/** Members that match by name come first, the shortest on top. Then come those that match by a property. */
function search(index, words) {
  const hasAll = (text) => words.every((word) => text.includes(word));
  return [
    ...index.filter(({ names }) => hasAll(names)).sort((a, b) => a.name.length - b.name.length),
    ...index.filter(({ names, everything }) => !hasAll(names) && hasAll(everything)),
  ];
}

function resultItem({ name, kind, path, properties, names }, words) {
  const others = words.filter((word) => !names.includes(word));
  const matching = properties.split(" ").filter((each) => others.some((word) => normalize(each).includes(word)));
  const note = matching.length > 0 ? ` ${kind}, with ${matching.join(", ")}` : ` ${kind}`;
  return element("li", {}, element("a", { href: input.dataset.root + path }, name), note);
}

function showResults(found, words, most) {
  const isCut = found.length > most;
  const count = isCut ? `The first ${most} of ${found.length} results. ` : `Results: ${found.length}`;
  const status = element("p", { role: "status" }, found.length > 0 ? count : "Nothing matches.");
  if (isCut) status.append(element("button", { onclick: () => showResults(found, words, Infinity) }, "Show all"));
  const list = element("ul");
  for (const entry of found.slice(0, most)) list.append(resultItem(entry, words));
  results.replaceChildren(status, list);
}

input.addEventListener("input", async () => {
  const index = await loadIndex();
  const words = normalize(input.value).split(/\s+/).filter(Boolean);
  showResults(search(index, words), words, FIRST_RESULTS);
  results.hidden = words.length === 0;
});
