import { join } from "node:path";
import { removeSandboxes, REPOSITORY, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

test.concurrent.each([
  [0, "old", "@purlin/language-python@latest"],
  [2, "new", "@purlin/cli@latest"],
])("a host in the project that speaks protocol %i is too %s", async (protocol, age, upgrade) => {
  const box = await Sandbox.create({ PURLIN_ISOLATE: "1" });
  box.writeProject("python");
  const folder = "node_modules/@purlin/language-python";
  box.write(`${folder}/package.json`, JSON.stringify({ version: "7.8.9", exports: { "./main": "./main.mjs" } }));
  box.write(
    `${folder}/main.mjs`,
    `import { createNetwork, implement } from "@purlin/protocol";
    import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
    const handshake = () => ({ minProtocolVersion: ${protocol}, maxProtocolVersion: ${protocol} });
    const { address } = await createNetwork().listen([implement(ComponentDefinition, { handshake })], "loopback");
    console.log(address.split(":")[1]);`,
  );
  const output = await box.fails("preview");
  expect(output).toMatch(new RegExp(`language-python 7\\.8\\.9 is too ${age} for @purlin/engine \\d+\\.\\d+\\.\\d+`));
  expect(output).toContain(`npm install ${upgrade}`);
});

test("a Node that is too old gets one line", async () => {
  const box = new Sandbox();
  box.write("old.cjs", `Object.defineProperty(process.versions, "node", { value: "18.20.4" });`);
  const args = ["--require", "./old.cjs", join(REPOSITORY, "packages/cli/bin/purlin.js"), "version"];
  expect(await box.fails(args, { tool: process.execPath })).toMatch(
    /^error: Purlin needs Node 20\.19 or later, .* 18\.20\.4\.\n$/,
  );
});
