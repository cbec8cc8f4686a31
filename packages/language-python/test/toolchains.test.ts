import { Project, transcript } from "../../language-kit/test/harness.js";
import { component } from "../src/component.js";

/** `python3 -m venv DIR` makes a copy of itself there. */
const PYTHON = `case "$*" in
  "-m venv"*) mkdir -p "$3/bin"; cp "$0" "$3/bin/python";;
  --version) echo Python 3.12.1;;
  "-m pip wheel"*) echo wheel > "$6/sdk-1.0-py3-none-any.whl";;
esac`;

const projectWith = (files: Record<string, string>, options = {}) =>
  Object.assign(new Project(files).tool("python3", PYTHON).tool("uv").tool("poetry").tool("pyenv"), { options });

async function install(project: Project, request = {}) {
  await transcript((await project.host(component)).installDependencies({ info: project.info, ...request }));
  return project.calls();
}

const REQUIREMENTS = { "requirements.txt": "pulumi\n" };
const PIP_INSTALL = "python -m pip install -r ~/requirements.txt";

test.each([
  ["pip alone", REQUIREMENTS, {}, {}, ["python3 -m pip install -r ~/requirements.txt"]],
  ["a virtual environment", REQUIREMENTS, { virtualenv: "env" }, {}, ["python3 -m venv ~/env", PIP_INSTALL]],
  [
    "a plugin that is a package",
    { ...REQUIREMENTS, "pyproject.toml": `[project]\nname = "x"\n[build-system]\n` },
    {},
    { isPlugin: true },
    ["python3 -m venv ~/venv", PIP_INSTALL, "python -m pip install --editable ."],
  ],
  ["uv's lock file", { "uv.lock": "" }, {}, {}, ["uv sync --inexact"]],
  [
    "Poetry's lock file and a Python version",
    { "poetry.lock": "", ".python-version": "3.12" },
    {},
    { useLanguageVersionTools: true },
    ["pyenv install --skip-existing", "poetry install --no-ansi --no-interaction"],
  ],
  ["an option against a lock file", { "poetry.lock": "" }, { toolchain: "uv" }, {}, ["uv sync --inexact"]],
])("installing with %s", async (_, files, options, request, calls) => {
  expect(await install(projectWith(files, options), request)).toEqual(calls);
});

test("a tool that is missing or fails is named", async () => {
  await expect(install(new Project({ "uv.lock": "" }))).rejects.toThrow("needs uv, which is not on PATH");
  await expect(install(new Project({ "uv.lock": "" }).tool("uv", "exit 2"))).rejects.toThrow(
    "`uv sync` exited with code 2",
  );
});

test("a missing environment is made for a run, and not for a question", async () => {
  const project = projectWith({ "poetry.lock": "" });
  const host = await project.host(component);
  await expect(host.about({ info: project.info })).rejects.toThrow("has no virtual environment");
  expect(project.calls()).toEqual(["poetry env info --path"]);
  await expect(host.getRequiredPackages({ info: project.info })).rejects.toThrow("has no virtual environment");
  expect(project.calls()).toContain("poetry install --no-ansi --no-interaction");
});

test("uv syncs an environment that exists before a run, unless it is told not to or is not installed", async () => {
  const listing = `echo '{"version": "3.12.1", "distributions": []}'`;
  const project = new Project({ "uv.lock": "", "pyproject.toml": "" }).tool(".venv/bin/python", listing);
  async function callsOfUv() {
    await (await project.host(component)).getRequiredPackages({ info: project.info });
    return project.calls().filter((call) => call.startsWith("uv"));
  }
  expect(await callsOfUv()).toEqual([]);
  project.tool("uv");
  expect(await callsOfUv()).toEqual(["uv sync --inexact"]);
  project.tool("uv", "echo no solution >&2; exit 1");
  await expect(callsOfUv()).rejects.toThrow("`uv sync` exited with code 1\nno solution");
  project.calls();
  project.env.UV_NO_SYNC = "1";
  expect(await callsOfUv()).toEqual([]);
});

test("a new project's requirements become a pyproject.toml, also from UTF-16", async () => {
  const project = projectWith({}, { toolchain: "uv" });
  project.write({
    "requirements.txt": Buffer.from("\uFEFFpulumi>=3 # the SDK\r\n\r\n./w/a_b-1.0-any.whl\r\n", "utf16le"),
  });
  await (await project.host(component)).template({ info: project.info, projectName: "My app!" });
  expect(project.has("requirements.txt")).toBe(false);
  expect(project.read("pyproject.toml")).toBe(`[project]
name = "My-app"
version = "0.1.0"
requires-python = ">=3.12,<4"
dependencies = [
  "pulumi>=3",
  "a_b @ file://${project.root}/w/a_b-1.0-any.whl",
]

[tool.poetry]
package-mode = false
`);
});

test("a line that only pip understands is refused, and the file stays", async () => {
  const project = projectWith({ "requirements.txt": "pulumi\n-r more.txt\n" }, { toolchain: "poetry" });
  await expect((await project.host(component)).template({ info: project.info, projectName: "p" })).rejects.toThrow(
    "requirements.txt:2: only pip understands this line",
  );
  expect([project.has("requirements.txt"), project.has("pyproject.toml")]).toEqual([true, false]);
});

test.each([
  [{}, ["toolchain"]],
  [{ toolchain: "pip" }, ["virtualenv"]],
  [{ toolchain: "uv" }, []],
])("a new project with %j is asked for %j", async (options, keys) => {
  const project = projectWith({}, options);
  const { prompts } = await (await project.host(component)).runtimeOptionsPrompts({ info: project.info });
  expect(prompts.map(({ key }) => key)).toEqual(keys);
});

test.each([
  ["pip", [], "pulumi\n./sdks/my-cloud\n"],
  ["uv", ["uv add --frozen --editable ./sdks/my-cloud"], "pulumi"],
  ["poetry", ["poetry add --lock --no-ansi --no-interaction --editable ./sdks/my-cloud"], "pulumi"],
])("%s links a generated SDK", async (toolchain, calls, requirements) => {
  const files = {
    "requirements.txt": "pulumi",
    "pyproject.toml": "",
    "sdks/my-cloud/pulumi_my/pulumi-plugin.json": "{}",
  };
  const project = projectWith(files, { toolchain });
  const host = await project.host(component);
  const request = { info: project.info, packages: [{ path: "sdks/my-cloud", package: { name: "my-cloud" } }] };
  expect((await host.link(request)).importInstructions).toBe("import pulumi_my as my_cloud\n");
  expect(project.calls()).toEqual(calls);
  await host.link(request);
  expect(project.read("requirements.txt")).toBe(requirements);
});

test("an SDK is packed as a wheel", async () => {
  const project = new Project().tool("python3", PYTHON);
  const request = { packageDirectory: project.root, destinationDirectory: project.path("out") };
  const { artifactPath } = await (await project.host(component)).pack(request);
  expect([artifactPath, project.read(artifactPath)]).toEqual([project.path("out/sdk-1.0-py3-none-any.whl"), "wheel\n"]);
});
