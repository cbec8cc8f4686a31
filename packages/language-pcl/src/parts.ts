// Outputs that keep their parts: the keys of their collection can be known while some of its elements are not.
import type { Session } from "./session.js";
import { combine, known, Output, settle, type Settled, type Value } from "./values.js";

/** For each such output, its outermost layer. That is a value which still has outputs inside. */
const layers = new WeakMap<Output, Promise<Settled>>();
/** The parts of a layer are made once, since each instance of a resource may read them. */
const partsByLayer = new WeakMap<Promise<Settled>, Promise<Settled>>();

export function layerOf(value: Value): Promise<Settled> {
  if (!(value instanceof Output)) return Promise.resolve(known(value));
  return layers.get(value) ?? value.settled();
}

/** Continues with the value of `first`, unless that is unknown. The result is secret if either is. */
export async function andThen(first: Promise<Settled>, next: (value: Value) => Promise<Settled>): Promise<Settled> {
  const settled = await first;
  if (settled.value === undefined) return settled;
  const result = await next(settled.value);
  return combine(result.value, [settled, result]);
}

export function fromLayer(layer: Promise<Settled>, session: Session, isSecret?: boolean): Output {
  const marked = (settled: Promise<Settled>): Promise<Settled> =>
    settled.then((it) => ({ ...it, isSecret: isSecret ?? it.isSecret }));
  const own = marked(layer);
  const whole = session.output(marked(andThen(own, settle)));
  layers.set(whole, own);
  return whole;
}

export function withParts(value: Value, session: Session, isSecret?: boolean): Output {
  return fromLayer(layerOf(value), session, isSecret);
}

/** Calls `work` once the keys of `value` are known. Each element is an output, which is secret if the collection is. */
export function applyToParts(value: Value, session: Session, work: (parts: Value) => Promise<Value>): Output {
  const layer = layerOf(value);
  const part = (item: Value): Output =>
    fromLayer(
      andThen(layer, () => layerOf(item)),
      session,
    );
  function partsOf(all: Value): Value {
    if (all instanceof Map) return new Map([...all].map(([key, item]) => [key, part(item)]));
    return Array.isArray(all) ? all.map(part) : all;
  }
  const parts = partsByLayer.get(layer) ?? andThen(layer, (all) => layerOf(partsOf(all)));
  partsByLayer.set(layer, parts);
  return fromLayer(
    andThen(parts, async (all) => layerOf(await work(all))),
    session,
  );
}
