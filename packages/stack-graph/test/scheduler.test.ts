import fc from "fast-check";
import { Graph, schedule, type Turn } from "../src/index.js";

type Edges = Record<string, string[]>;
const tick = () => new Promise(setImmediate);

function run(actual: Edges, { required = {}, expected = {}, limit = 1, ...rest } = {}) {
  const graph = (edges: Edges) => new Graph(Object.keys(actual), (name) => edges[name] ?? []);
  const work = async (name: string, turn: Turn) => void (await Promise.all(actual[name]!.map(turn.awaitUpstream)));
  const plan = { required: graph(required), expected: graph(expected), uses: graph(expected), limit, run: work };
  return schedule({ ...plan, ...rest }).then(Object.fromEntries);
}

test.each([1, 2, 9])(
  "a cycle is shown as its path with %i at once, and only holds back what depends on it",
  async (limit) => {
    const edges = { a: ["b"], b: ["c"], c: ["a"], d: ["a"], e: [] };
    for (const known of [{}, { expected: edges }, { required: edges }]) {
      const endings = await run(edges, { ...known, limit });
      const messages = Object.values(endings).flatMap(({ error }) => error?.message ?? []);
      expect(messages[0]).toMatch(/: (a -> b -> c -> a|b -> c -> a -> b|c -> a -> b -> c)$/);
      expect([endings.d.result, endings.e.result]).toEqual(["skipped", "succeeded"]);
    }
  },
);

test("a dependency that has been reversed is no cycle", async () => {
  expect(await run({ a: ["b"], b: [] }, { expected: { b: ["a"] } })).toEqual({
    a: { result: "succeeded" },
    b: { result: "succeeded" },
  });
});

test("an interrupt starts nothing more, and ends a wait", async () => {
  const stop = new AbortController();
  const work = (name: string, turn: Turn) => (name === "a" ? turn.awaitUpstream("b") : Promise.resolve(stop.abort()));
  expect(await run({ a: [], b: [], c: [] }, { signal: stop.signal, run: work })).toEqual({
    a: { result: "cancelled" },
    b: { result: "succeeded" },
    c: { result: "cancelled" },
  });
});

test("stacks that wait do not pile up beyond the limit", async () => {
  const edges = { ...Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`app${at}`, ["net"]])), net: [] };
  let [live, most] = [0, 0];
  async function work(name: string, turn: Turn) {
    most = Math.max(most, ++live);
    for (const other of edges[name]) await turn.awaitUpstream(other);
    await tick();
    live--;
  }
  await run(edges, { limit: 3, run: work });
  expect(most).toBe(4);
});

test("whatever the graph, the limit and the failures, it ends, keeps the order, and skips only dependents", () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const some = fc.subarray(names, { maxLength: 2 });
  const edges = fc.record(Object.fromEntries(names.map((name) => [name, some])));
  const property = fc.asyncProperty(
    edges,
    edges,
    some,
    some,
    fc.integer({ min: 1, max: 4 }),
    async (actual, expected, failing, pausing, limit) => {
      const [ready, ended] = [new Set<string>(), new Set<string>()];
      const [real, used] = [actual, expected].map((each) => new Graph(names, (name) => each[name]!));
      let working = 0;
      async function work(name: string, turn: Turn) {
        for (const other of real.upstreamsOf(name)) {
          await turn.awaitUpstream(other);
          expect(ready).toContain(other);
        }
        expect(++working).toBeLessThanOrEqual(limit);
        await tick();
        working--;
        if (failing.includes(name)) throw new Error("planted");
        ready.add(name);
        if (!pausing.includes(name)) return;
        await turn.awaitDependents(false);
        for (const other of used.reversed.reach([name]))
          if (!used.reach([name]).has(other)) expect(ended).toContain(other);
      }
      const endings = await run(actual, { expected, limit, run: work, onEnd: (name: string) => ended.add(name) });
      const both = new Graph(names, (name) => [...actual[name]!, ...expected[name]!]);
      for (const name of names) {
        const { result, error } = endings[name];
        if (error) expect(error.message).toMatch(/^planted|depend on each other/);
        const isBad = (each: string) => failing.includes(each) || real.cycleThrough(each);
        if (![name, ...both.reach([name])].some(isBad)) expect(result).toBe("succeeded");
        if ([name, ...real.reach([name])].some(isBad)) expect(result).not.toBe("succeeded");
      }
    },
  );
  return fc.assert(property, process.env.PURLIN_LONG ? { numRuns: 100_000 } : { seed: 1, numRuns: 1000 });
});
