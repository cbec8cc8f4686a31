import { readdirSync } from "node:fs";
import { Project, transcript } from "../../language-kit/test/harness.js";
import { component } from "../src/component.js";

/** `go build` copies the script `program` to its target, and notes whether the target was there already. */
const GO = `case "$1" in
  build) while [ "$1" != -o ]; do shift; done
    [ -e "$2" ] && echo reused >> .calls
    [ -e program ] || { echo "main.go:3: undefined: x" >&2; exit 1; }
    mkdir -p "$(dirname "$2")"; cp program "$2";;
  list) cat listing;;
  env) [ "$2" = GOVERSION ] && echo go1.25.0 || echo "$GOWORK";;
esac`;

function projectWith(files: Record<string, string> = {}, program = "exit 0"): Project {
  return new Project({ "go.mod": "module program\n", ...files })
    .tool("go", GO)
    .write({ program: `#!/bin/sh\n${program}\n` }, 0o755);
}

const run = async (project: Project, request = {}) =>
  (await project.host(component)).run({ info: project.info, ...request });

describe("running a program", () => {
  test("it gets its settings in the environment", async () => {
    const project = projectWith(
      {},
      `echo $PULUMI_PROJECT $PULUMI_STACK $PULUMI_DRY_RUN $PULUMI_MONITOR "$PULUMI_CONFIG"`,
    );
    const request = { project: "p", stack: "dev", dryRun: true, monitorAddress: "m", config: { "p:a": "1" } };
    expect(await run(project, request)).toMatchObject({ error: "", bail: false });
    expect(project.printed).toBe(`p dev true m {"p:a":"1"}\n`);
  });

  test.each([
    ["exit 2", { error: "the program exited with code 2" }],
    ["exit 32", { error: "", bail: true }],
    ["kill -9 $$", { error: expect.stringContaining("SIGKILL") }],
  ])("`%s` is a failure", async (program, response) => {
    expect(await run(projectWith({}, program))).toMatchObject(response);
  });

  test("Go is offered the last binary, unless that is damaged", async () => {
    const project = projectWith();
    const wasReused = async () => (await run(project), project.calls().includes("reused"));
    expect([await wasReused(), await wasReused()]).toEqual([false, true]);
    const [binary] = readdirSync(project.path(".pulumi/purlin/go")).sort();
    project.write({ [`.pulumi/purlin/go/${binary}`]: "damaged" });
    expect(await wasReused()).toBe(false);
  });

  test("the user's own linker flags are kept", async () => {
    const project = projectWith();
    await run(project);
    expect(project.calls()[0]).toContain("go build -buildvcs=false -ldflags=-s -w -o");
    project.env.GOFLAGS = "-ldflags=-X=main.a=b";
    await run(project);
    expect(project.calls()[0]).toContain("go build -buildvcs=false -o");
  });

  test("`buildTarget` leaves a binary, which `binary` runs without Go", async () => {
    const project = Object.assign(projectWith({}, "echo ran"), { options: { buildTarget: "out/app" } });
    await run(project);
    expect(project.calls()).toEqual(["go build -buildvcs=false -o ~/out/app ."]);
    project.options = { binary: "out/app" };
    await run(project);
    expect([project.calls(), project.printed]).toEqual([[], "ran\nran\n"]);
  });

  test.each([
    ["main.go:3: undefined: x", () => new Project({ "go.mod": "" }).tool("go", GO), {}],
    ["needs go, which is not on PATH", () => new Project({ "go.mod": "" }), {}],
    ["names absent, which is neither in", () => Object.assign(projectWith(), { options: { binary: "absent" } }), {}],
    ["cannot be set together", () => Object.assign(projectWith(), { options: { binary: "a", buildTarget: "b" } }), {}],
    ["its largest key is p:big", projectWith, { config: { "p:a": "1", "p:big": "x".repeat(200_000) } }],
  ])("a run fails with: %s", async (message, make, request) => {
    await expect(run(make(), request)).rejects.toThrow(message);
  });

  test("a plugin is built and started with its arguments", async () => {
    const project = projectWith({}, `echo "port for $1"; exit 3`);
    const host = await project.host(component);
    expect(await transcript(host.runPlugin({ info: project.info, args: ["engine"] }))).toBe("port for engine\nexit 3");
  });
});

describe("under Delve, which itself always exits with 0", () => {
  const DELVE = `const [host, port] = process.argv.find((arg) => arg.startsWith("--listen=")).slice(9).split(":");
    const replies = [{ result: { State: {} } }, { error: "Process 1 has exited with status 2" }];
    require("node:net").createServer((socket) => socket.on("data", () => socket.write(JSON.stringify(replies.shift()) + "\\n"))).listen(port, host);`;

  test("the program's own exit code counts", async () => {
    const project = projectWith({ "dlv.cjs": DELVE }).tool("dlv", `exec '${process.execPath}' dlv.cjs "$@"`);
    expect(await run(project, { attachDebugger: true })).toMatchObject({ error: "the program exited with code 2" });
    expect(project.debuggers).toMatchObject([{ type: "go", mode: "remote", host: "127.0.0.1" }]);
    expect(project.calls()[0]).toContain("-gcflags=./...=-N -l -o");
  });

  test("a debugger that ends first is no success", async () => {
    await expect(run(projectWith().tool("dlv"), { attachDebugger: true })).rejects.toThrow("so nothing is deleted");
  });
});

describe("what a program imports", () => {
  function importing(sdkVersion: string): Project {
    const project = projectWith({ "acme/go/pulumi-plugin.json": `{ "resource": true, "name": "acme" }` });
    const rows = [
      ["program", "", true, false, "program", project.root],
      ["github.com/pulumi/pulumi/sdk/v3", sdkVersion, false, false, "github.com/pulumi/pulumi/sdk/v3/go", "/sdk/go"],
      [
        "acme.test/sdk",
        "v0.0.0-20260101000000-abcdefabcdef",
        false,
        true,
        "acme.test/sdk/go/s3",
        project.path("acme/go/s3"),
      ],
      [
        "github.com/pulumi/pulumi-aws/sdk/v7",
        "v7.1.0",
        false,
        false,
        "github.com/pulumi/pulumi-aws/sdk/v7/go",
        "/aws/go",
      ],
    ];
    return project.write({ listing: `\n${rows.map((row) => row.join("\t")).join("\n")}\n` });
  }

  test("gives its providers and its direct dependencies", async () => {
    const project = importing("v3.200.0");
    const host = await project.host(component);
    expect((await host.getRequiredPackages({ info: project.info })).packages).toMatchObject([
      { name: "acme", version: "" },
      { name: "aws", version: "7.1.0" },
    ]);
    const { dependencies } = await host.getProgramDependencies({ info: project.info });
    expect(dependencies.map(({ version }) => version)).toEqual(["v3.200.0", "v7.1.0"]);
    expect((await host.about({ info: project.info })).version).toBe("go1.25.0");
  });

  test("an old SDK is refused", async () => {
    const project = importing("v3.50.0");
    await expect((await project.host(component)).getRequiredPackages({ info: project.info })).rejects.toThrow(
      "needs 3.125.0",
    );
  });
});

test.each([
  ["a module", {}, "off", ["go mod tidy"]],
  ["a workspace", {}, "/absent/go.work", ["go mod download"]],
  ["a vendored module", { "vendor/modules.txt": "" }, "", []],
])("installing for %s", async (_, files, workspace, calls) => {
  const project = projectWith(files);
  project.env.GOWORK = workspace;
  await transcript((await project.host(component)).installDependencies({ info: project.info }));
  expect(project.calls()).toEqual(["go env GOWORK", ...calls]);
});

test("a generated SDK is linked by `replace`, and packed as a folder", async () => {
  const project = projectWith({ "sdks/a/go.mod": "module acme.test/sdk\n", "sdks/a/acme/pulumi-plugin.json": "{}" });
  const host = await project.host(component);
  const { importInstructions } = await host.link({ info: project.info, packages: [{ path: "sdks/a" }] });
  expect([importInstructions, project.calls()]).toEqual([
    `import "acme.test/sdk/acme"\n`,
    ["go mod edit -replace=acme.test/sdk=./sdks/a"],
  ]);
  const pack = (into: string) =>
    host.pack({ packageDirectory: project.path("sdks/a"), destinationDirectory: project.path(into) });
  expect((await pack("out")).artifactPath).toBe(project.path("out/acme.test_sdk"));
  expect(project.has("out/acme.test_sdk/acme/pulumi-plugin.json")).toBe(true);
  await expect(pack("sdks/a/out")).rejects.toThrow("cannot be packed into its own folder");
});
