import { describeType } from "@purlin/schema";
import { emitterComponent, snake } from "../src/index.js";
import { claimHelperVariables, componentNames, type ProgramEmitter, VariableNames } from "../src/program/index.js";
import { startEmitter } from "./support/emitter.js";
import { AWKWARD, programFolder } from "./support/fixtures.js";

function withProgram(generate: ProgramEmitter["generate"]) {
  const program = () => Promise.resolve({ runtime: "toy", generate });
  return startEmitter(emitterComponent({ generate: () => [], program }));
}

test.each([
  ["are loaded", {}, "Size"],
  ["are untyped without a loader", { loaderAddress: "" }, "any"],
])("the packages that a schema refers to %s", async (_, request, type) => {
  const emitter = await startEmitter(
    emitterComponent({
      generate: (bound) =>
        bound.resource("awkward:class:Node")!.inputs.map((it) => [`${it.name}.txt`, describeType(it.type)]),
    }),
  );
  expect((await emitter.sdk(AWKWARD, request))["opts.txt"]).toBe(type);
});

test("an emitter needs only `generate`", async () => {
  const emitter = await startEmitter(emitterComponent({ generate: () => [] }));
  expect([await emitter.compile("/sdk"), (await emitter.describe(AWKWARD)).signatures]).toEqual([{}, {}]);
  await expect(emitter.program({})).rejects.toMatchObject({ code: "COMMAND_UNSUPPORTED" });
});

test("a project keeps its settings, gets the new runtime, and finds its own SDKs by relative paths", async () => {
  const emitter = await withProgram((_, { localDependencies }) => [["sdks", JSON.stringify(localDependencies)]]);
  const { files } = await emitter.program({
    sources: { "main.pp": "" },
    project: JSON.stringify({ description: "d", runtime: "pcl", main: "src", name: "p" }),
    targetDirectory: "/out",
    localDependencies: { a: "/out/sdks/a", b: "/out/src/b", c: "/outside/c" },
  });
  expect(files).toEqual({
    "Pulumi.yaml": "name: p\nruntime: toy\ndescription: d\nmain: src\n",
    "src/sdks": '{"a":"../sdks/a","b":"./b","c":"/outside/c"}',
  });
});

test("a text in a project's config stays text for Pulumi's reader of YAML", async () => {
  const emitter = await withProgram(() => []);
  const texts = ["2012-10-17", "1_000", "0X1F", "0b11", "1.10"];
  const project = JSON.stringify({ name: "p", config: { texts } });
  const { files } = await emitter.program({ sources: { "main.pp": "" }, project });
  for (const text of texts) expect(files["Pulumi.yaml"]).toContain(`- "${text}"\n`);
});

test("an error in the source has its position and an excerpt, and there are no files", async () => {
  const emitter = await withProgram(() => [["main", ""]]);
  const { files, diagnostics } = await emitter.program({ sources: { "main.pp": "\na = b" }, project: '{"name":"p"}' });
  expect(files).toEqual({});
  expect(diagnostics).toMatchObject([
    {
      summary: '"b" is not defined',
      detail: expect.stringContaining("2 | a = b"),
      subject: { filename: "main.pp", start: { line: 2n, column: 5n } },
    },
  ]);
});

test("what an emitter refuses is reported once, and there are no files", async () => {
  const emitter = await withProgram(({ root }, { refuse }) => {
    for (const node of [...root.nodes, ...root.nodes]) refuse(node.range, "no locals");
    return [["main", ""]];
  });
  const { files, problems } = await emitter.program({ sources: { "main.pp": "a = 1" } });
  expect([files, problems]).toEqual([{}, ["main.pp:1: no locals"]]);
});

test("a folder with no program is refused", async () => {
  const emitter = await withProgram(() => []);
  await expect(emitter.program({ sourceDirectory: programFolder("missing") })).rejects.toMatchObject({
    code: "PROGRAM_NOT_FOUND",
  });
});

test("variables, parameters and classes get names that do not clash", async () => {
  const emitter = await withProgram((project) => {
    const names = new VariableNames(["sign"], snake);
    const declared = project.root.nodes.flatMap((node) => ("variable" in node ? names.declare(node.variable) : []));
    const { resolvers } = claimHelperVariables({ names, program: project.root, isComponent: false }, "resolve_");
    const parameters = names.withParameters(["rack", "i"], (...outer) => [
      ...outer,
      names.withParameters(["i"], (i) => i),
    ]);
    return [
      ["variables", [...declared, ...resolvers.values()].join(" ")],
      ["parameters", [...parameters, names.withParameters(["i"], (i) => i)].join(" ")],
      ["classes", project.components.map(componentNames(project, ["row"])).join(" ")],
    ];
  });
  expect(await emitter.project("components")).toMatchObject({
    variables: "sign_resource rack neighbor left right group resolve_neighbor",
    parameters: "rack_value i i_value i",
    classes: "RowComponent Rack End",
  });
});
