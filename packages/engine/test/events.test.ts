import { adviseOnAlias } from "../src/events/alias-advice.js";
import { Explainer } from "../src/events/explainer.js";
import { findRenames } from "../src/events/renames.js";

const urnOf = (name: string, type = "t:i:T") => `urn:pulumi:s::p::${type}::${name}`;
const state = (name: string, rest = {}) =>
  ({ urn: urnOf(name), type: "t:i:T", custom: true, inputs: {}, ...rest }) as never;

test("a long chain keeps its start, and stays short", () => {
  const explainer = new Explainer();
  const whys = Array.from({ length: 1000 }, (_, index) => {
    const next = state(`r${index}`, { propertyDependencies: { id: index > 0 ? [urnOf(`r${index - 1}`)] : [] } });
    return explainer.explain({ op: "replace", old: next, new: next, reason: { kind: "properties", paths: ["id"] } });
  });
  expect(whys[1]?.text).toBe("its `id` comes from `r0`, which is replaced because `id` changed");
  expect(whys[999]?.chain.map(({ urn }) => urn.split("::")[3])).toEqual(["r999", "r998", "r997", "r996", "r1", "r0"]);
  expect(whys[999]?.text).toMatch(
    /because … of `r1`, which is replaced because its `id` comes from `r0`, which is replaced because `id` changed$/,
  );
});

test("a rename is offered only where it is the one candidate", () => {
  const drawn = (name: string, suffix: string) => state(name, { inputs: { name: `${name}-${suffix}`, size: 1 } });
  expect(findRenames([drawn("a", "1f3")], [drawn("b", "9c2")])).toHaveLength(1);
  expect(findRenames([drawn("a", "1f3")], [drawn("b", "9c2"), drawn("c", "000")])).toEqual([]);
  expect(findRenames([drawn("a", "1f3"), drawn("c", "000")], [drawn("b", "9c2")])).toEqual([]);
});

test.each([
  ["python", 'aliases=[pulumi.Alias(name="a\\"", parent=pulumi.ROOT_STACK_RESOURCE)]'],
  ["go", 'pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("a\\""), NoParent: pulumi.Bool(true)}})'],
  ["yaml", 'aliases: ["urn:pulumi:s::p::t:i:T::a\\""]'],
])("an alias in %s", (runtime, option) => {
  const next = state("b", { urn: urnOf("b", "my:i:G$t:i:T") });
  expect(adviseOnAlias({ old: state('a"'), next }, runtime).hint).toBe(`To keep it, give it this option: ${option}`);
});
