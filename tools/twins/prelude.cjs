// The start of every twin: what an ES module has and CommonJS lacks, and a `require` that prefers twins.
/* eslint-disable no-global-assign, @typescript-eslint/no-unused-vars */

const __twinMeta = {
  get url() {
    return require("node:url").pathToFileURL(__filename.replace(/\.cjs$/, ".js")).href;
  },
  resolve: (id) => require("node:url").pathToFileURL(require.resolve(id)).href,
};

function __twinImport(load) {
  return new Proxy({}, { get: (_, name) => load()[name] });
}

require = ((load) => {
  const twins = new Map();

  function twinOf(id) {
    const file = load.resolve(id.startsWith("file:") ? load("node:url").fileURLToPath(id) : id);
    const twin = file.replace(/\.js$/, ".cjs");
    return load.cache[twin] || load("node:fs").existsSync(twin) ? twin : file;
  }

  function loadTwin(id) {
    if (!/^(\.|file:|@purlin\/)/.test(id)) return load(id);
    if (!twins.has(id)) twins.set(id, load(twinOf(id)));
    return twins.get(id);
  }

  return Object.assign(loadTwin, { resolve: load.resolve });
})(require);
