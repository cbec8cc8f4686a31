import { type Json, type JsonObject, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { TransformRequest } from "@purlin/protocol/pulumi/resource";
import { lowerOutputValues } from "../src/monitor/output-values.js";
import type { Program, Transform } from "./support/program.js";
import { deployed } from "./support/stack.js";

/** As the Node SDK answers: with no output values, every flag set, and some options left out. */
function likeNode(change: (props: JsonObject) => JsonObject = (props) => props, options = {}): Transform {
  return (request: TransformRequest) => ({
    properties: change(toWireProperties(lowerOutputValues(fromWireProperties(request.properties)))),
    options: {
      ...request.options!,
      protect: request.options!.protect ?? false,
      retainOnDelete: request.options!.retainOnDelete ?? false,
      deleteBeforeReplace: request.options!.deleteBeforeReplace ?? false,
      hideDiff: [],
      providers: {},
      ...options,
    },
  });
}
const secret = (value: Json) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value });
const timeless = (stack: { state: object }) =>
  JSON.stringify(stack.state, (key, value) => (/created|modified|provider|^id$/.test(key) ? undefined : value));

describe.each(["stack", "resource"])("a %s transform", (level) => {
  const program = (key: number, transform?: Transform) => async (p: Program) => {
    const callbacks = transform ? [p.transform(transform)] : [];
    if (level === "stack" && transform) await p.monitor.registerStackTransform(callbacks[0]!);
    const transforms = level === "resource" ? callbacks : [];
    const a = await p.declare("a", { key, deleteFirst: true }, { transforms });
    await p.declare(
      "b",
      { key: a.id, nested: { open: 1, pw: secret("hunter2") } },
      { uses: { key: a }, hideDiffs: ["nested"], transforms },
    );
  };

  test("that changes nothing changes nothing", async () => {
    const stack = await deployed(program(1, likeNode()));
    expect(timeless(stack)).toEqual(timeless(await deployed(program(1))));
    expect((await stack.up(program(2, likeNode()))).mutations).toEqual([
      "Delete b-1",
      "Delete a-1",
      "Create a",
      "Create b",
    ]);
  });

  test("that changes or moves a property keeps its dependencies", async () => {
    const move = likeNode(({ key, ...rest }) => ({ ...rest, key: `${String(key)}!`, moved: { here: key! }, added: 1 }));
    const stack = await deployed(program(1, move));
    const a = [stack.entries("a")[0]!.urn];
    expect(stack.entries("b")[0]?.propertyDependencies).toEqual({ key: a, moved: a, nested: [], added: [] });
  });

  test("may make a property secret", async () => {
    const stack = await deployed(
      program(
        1,
        likeNode((props) => ({ ...props, key: secret(props.key!) })),
      ),
    );
    expect(stack.entries("b")[0]?.inputs?.key).toMatchObject({ [SIGNATURE_KEY]: SIGNATURES.secret });
  });
});

test("a transform sees the options that are inherited, and can clear them", async () => {
  let seen;
  const stack = await deployed(async (p) => {
    const [owner, provider] = [await p.declare("owner"), await p.provider("p", { region: "west" })];
    const group = await p.group("g", {
      protect: true,
      retainOnDelete: true,
      deletedWith: owner.urn,
      providers: { t: provider },
    });
    const clear = likeNode(undefined, { protect: false, retainOnDelete: undefined, deletedWith: "", provider: "" });
    await p.declare(
      "a",
      {},
      { parent: group.urn, transforms: [p.transform((request) => ((seen = request.options), clear(request)))] },
    );
  });
  expect(seen).toMatchObject({
    protect: true,
    retainOnDelete: true,
    deletedWith: expect.stringContaining("owner"),
    provider: expect.stringContaining("::p::"),
  });
  const { protect, retainOnDelete, deletedWith } = stack.entries("a")[0]!;
  expect([protect, retainOnDelete, deletedWith, stack.cloud.ids]).toEqual([
    undefined,
    undefined,
    undefined,
    ["a-1", "owner-1"],
  ]);
});

test("options that Go's SDK does not carry stay, and an alias keeps its parent", async () => {
  const program = (name: string, transform?: Transform) => async (p: Program) => {
    const [owner, group] = [await p.declare("owner"), await p.group("g")];
    const aliases = [{ alias: { $case: "spec", value: { name: "old" } } }] as never;
    const options = {
      parent: group.urn,
      deletedWith: owner.urn,
      replaceWith: [owner.urn],
      replacementTrigger: 1,
      aliases,
    };
    await p.declare(name, {}, { ...options, transforms: transform ? [p.transform(transform)] : [] });
  };
  const stack = await deployed(program("old"));
  const { deletedWith, replaceWith, replacementTrigger } = stack.entries("old")[0]!;
  let seen;
  const forgetful: Transform = (request) => {
    seen = request.options?.aliases[0]?.alias?.value;
    return likeNode(undefined, { deletedWith: "", replaceWith: [], replacementTrigger: undefined })(request);
  };
  expect((await stack.up(program("new", forgetful), { request: { project: { runtime: "go" } } })).mutations).toEqual(
    [],
  );
  expect(stack.entries("new")).toMatchObject([{ deletedWith, replaceWith, replacementTrigger }]);
  expect(seen).toMatchObject({ parent: { value: stack.entries("g")[0]?.urn } });
});

test("a transform that throws stops the run", async () => {
  const stack = await deployed((p) => p.declare("a"));
  const transform = () => {
    throw new Error("no");
  };
  expect(await stack.up((p) => p.declare("b", {}, { transforms: [p.transform(transform)] }))).toMatchObject({
    code: "TRANSFORM_FAILED",
    mutations: [],
  });
});
