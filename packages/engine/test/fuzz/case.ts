// What the fuzzer draws. Resources refer to each other by key, and a reference counts only if it leads backwards.
import fc from "fast-check";

export const KEYS = 6;

export interface Declaration {
  kind: "custom" | "component" | "provider" | "read";
  present: boolean;
  rank: number;
  name: number;
  /** Names every URN that this key has had as an alias. */
  aliased: boolean;
  /** Gives an old parent by what the program calls it now, as SDKs do, where that is possible. */
  aliasesByParent: boolean;
  /**
   * How its objects get their IDs. `named`: from an input, and a create overwrites. `drawn`: from a name that Check
   * draws. `constant`: all have the same.
   */
  ids: "fresh" | "named" | "drawn" | "constant";
  /** It is declared in an `apply` on the ID of `aFrom`, and so not at all while that is unknown. */
  insideApply: boolean;
  /** It has a transform that changes nothing. */
  transformed: boolean;
  /** A change of `a` needs a replacement, and one of `b` an update. */
  a: number;
  b: number;
  aFrom: number;
  bFrom: number;
  parent: number;
  provider: number;
  dependsOn: number;
  deletedWith: number;
  replaceWith: number;
  trigger: number;
  /** Which outside object to read or import. A read with 0 gives up the object that the stack has. */
  outside: number;
  /** The key whose object is read instead, if it has one. */
  objectOf: number;
  deleteFirst: boolean;
  protect: boolean;
  retain: boolean;
  ignoreA: boolean;
  replaceOnB: boolean;
  hooks: boolean;
  views: boolean;
}

/**
 * `stall`: the store answers late. `outage`: it fails for good. `logged`: the program logs an error and ends early.
 * `await`: the provider has to wait, and has begun the object if its name is drawn.
 */
export type Fault =
  | "error"
  | "partial"
  | "die-before"
  | "die-after"
  | "crash"
  | "interrupt"
  | "program"
  | "logged"
  | "stall"
  | "outage"
  | "await";
export type Quirk =
  | "none"
  | "replaced-after"
  | "replaced-before"
  | "replaced-only"
  | "deleted"
  | "tainted"
  | "unready"
  | "cut-off"
  | "create-cut-off";

export interface Operation {
  kind: "up" | "destroy" | "refresh";
  edits: [key: number, patch: Partial<Declaration>][];
  targets: number[];
  excludes: number[];
  replaces: number[];
  dependents: boolean;
  refresh: boolean;
  runProgram: boolean;
  continueOnError: boolean;
  excludeProtected: boolean;
  /** The program waits for each resource before it declares the next. */
  serial: boolean;
  previewFirst: boolean;
  parallel: number;
  providerVersion: number;
  /** Passes the names of `named` resources on from key to key. */
  nameShift: number;
  stackTransform: boolean;
  /** The keys that get other names, with their children, and a state migration that does what the aliases would. */
  migrations: number[];
  /** Each strikes the mutation with that number. */
  faults: [at: number, fault: Fault][];
  /** Objects that change or vanish behind the stack's back. */
  drift: [which: number, gone: boolean][];
  delays: number[];
}

export interface Case {
  program: Declaration[];
  /** How each entry of the starting snapshot differs from the program's. Without it, the stack starts empty. */
  snapshot: Quirk[] | undefined;
  operations: Operation[];
}

const sometimes = (inTen: number) => fc.nat(9).map((n) => n >= 10 - inTen);
const reference = (inTen: number) => fc.nat(10 * KEYS - 1).map((n) => (n >= (10 - inTen) * KEYS ? n % KEYS : -1));
const few = <T>(item: fc.Arbitrary<T>, inTen: number) =>
  fc.oneof(
    { arbitrary: fc.constant<T[]>([]), weight: 10 - inTen },
    { arbitrary: fc.array(item, { minLength: 1, maxLength: 2 }), weight: inTen },
  );

const FIELDS = {
  kind: fc.constantFrom("custom", "custom", "custom", "custom", "custom", "component", "provider", "provider", "read"),
  present: sometimes(2).map((absent) => !absent),
  rank: fc.nat(3),
  name: fc.nat(1),
  aliased: sometimes(7),
  aliasesByParent: sometimes(6),
  ids: fc.constantFrom("fresh", "fresh", "fresh", "fresh", "named", "named", "drawn", "constant"),
  insideApply: sometimes(1),
  transformed: sometimes(1),
  a: fc.nat(2),
  b: fc.nat(2),
  aFrom: reference(5),
  bFrom: reference(4),
  parent: reference(5),
  provider: reference(9),
  dependsOn: reference(4),
  deletedWith: reference(3),
  replaceWith: reference(2),
  trigger: fc.nat(9).map((n) => Math.max(n - 6, 0)),
  outside: fc.nat(9).map((n) => Math.max(n - 7, 0)),
  objectOf: reference(3),
  deleteFirst: sometimes(4),
  protect: sometimes(1),
  retain: sometimes(1),
  ignoreA: sometimes(1),
  replaceOnB: sometimes(1),
  hooks: fc.nat(29).map((n) => n === 29),
  views: sometimes(1),
} satisfies { [Field in keyof Declaration]: fc.Arbitrary<Declaration[Field]> };

const patch = fc.oneof(
  { arbitrary: fc.record({ a: FIELDS.a }), weight: 8 },
  { arbitrary: fc.record({ present: fc.boolean() }), weight: 4 },
  { arbitrary: fc.record({ rank: FIELDS.rank, dependsOn: reference(10), aFrom: FIELDS.aFrom }), weight: 3 },
  { arbitrary: fc.record({ parent: reference(8), name: FIELDS.name }), weight: 6 },
  { arbitrary: fc.record({ kind: fc.constantFrom("read", "read", "custom"), outside: fc.nat(2) }), weight: 4 },
  ...Object.entries(FIELDS)
    .filter(([field]) => field !== "ids")
    .map(([field, value]) => ({ arbitrary: fc.record({ [field]: value }), weight: 1 })),
) as fc.Arbitrary<Partial<Declaration>>;

const fault = fc.constantFrom<Fault>(
  "error",
  "error",
  "partial",
  "die-before",
  "die-after",
  "crash",
  "interrupt",
  "program",
  "logged",
  "stall",
  "outage",
  "await",
  "await",
);

const operation: fc.Arbitrary<Operation> = fc.record({
  kind: fc.constantFrom("up", "up", "up", "up", "destroy", "refresh"),
  edits: fc.array(fc.tuple(fc.nat(KEYS - 1), patch), { maxLength: 5 }),
  targets: few(fc.nat(20), 3),
  excludes: few(fc.nat(20), 1),
  replaces: few(fc.nat(20), 2),
  dependents: sometimes(4),
  refresh: sometimes(2),
  runProgram: sometimes(5),
  continueOnError: sometimes(3),
  excludeProtected: sometimes(5),
  serial: sometimes(5),
  previewFirst: sometimes(5),
  parallel: fc.constantFrom(1, 2, 16),
  providerVersion: fc.nat(9).map((n) => (n === 9 ? 2 : 1)),
  nameShift: fc.nat(9).map((n) => (n === 9 ? 1 : 0)),
  stackTransform: sometimes(1),
  migrations: few(fc.nat(KEYS - 1), 4),
  faults: few(fc.tuple(fc.nat(4), fault), 4),
  drift: few(fc.tuple(fc.nat(20), fc.boolean()), 2),
  delays: fc.array(fc.nat(60), { minLength: 3, maxLength: 3 }),
});

const quirk = fc.constantFrom<Quirk>(
  ...Array<Quirk>(10).fill("none"),
  "replaced-after",
  "replaced-after",
  "replaced-before",
  "replaced-only",
  "deleted",
  "tainted",
  "unready",
  "cut-off",
  "create-cut-off",
  "create-cut-off",
);

export const anyCase: fc.Arbitrary<Case> = fc.record({
  program: fc.array(fc.record(FIELDS), { minLength: KEYS, maxLength: KEYS }),
  snapshot: fc.option(fc.array(quirk, { minLength: KEYS, maxLength: KEYS }), { nil: undefined, freq: 4 }),
  operations: fc.oneof(...[1, 2, 3].map((maxLength) => fc.array(operation, { minLength: 1, maxLength }))),
});
