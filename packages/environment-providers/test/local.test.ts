import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { folderWith } from "../../http/test/support/network.js";
import { call, open } from "./support.js";

function project() {
  const cwd = folderWith({ sops: '#!/bin/sh\necho "{\\"args\\": \\"$*\\", \\"key\\": \\"$KEY\\"}"' });
  mkdirSync(join(cwd, "shop"));
  writeFileSync(join(cwd, "shop/sops"), readFileSync(join(cwd, "sops")), { mode: 0o755 });
  writeFileSync(join(cwd, "shop/a.txt"), "\ufeffone\r\n");
  return { cwd, env: { PATH: `${cwd}/shop:/usr/bin:/bin`, SET: "[1]" } };
}

test("files, variables and commands are secret by default, and are found beside the document", async () => {
  const { cwd, env } = project();
  const { shown, masked, problems } = await open(
    {
      file: call("file", { path: "a.txt" }),
      raw: call("command", { command: ["printf", "%s\\n\\n", "$HOME; *"], format: "raw", secret: false }),
      folder: call("command", { command: ["sh", "-c", 'printf "%s $A" "$(basename "$PWD")"'], variables: { A: "a" } }),
      set: call("variable", { name: "SET", format: "json", secret: false }),
      unset: call("variable", { name: "UNSET", default: "d" }),
      sops: call("sops", { file: "-x.yaml", variables: { KEY: "k" } }),
    },
    env,
    { cwd },
  );
  const sops = { args: `--decrypt --output-type json ${cwd}/shop/-x.yaml`, key: "k" };
  expect([shown, problems]).toEqual([
    { file: "one", raw: "$HOME; *\n\n", folder: "shop a", set: [1], unset: "d", sops },
    [],
  ]);
  expect(Object.keys(masked).filter((key) => masked[key] !== "[secret]")).toEqual(["raw", "set"]);
});

test.each([
  [call("file", { path: "absent" }), /file failed: .*absent does not exist -> A path is relative/],
  [call("file", { path: "a.txt", format: "json" }), /its text is not JSON/],
  [call("variable", { name: "UNSET" }), /UNSET is not set/],
  [call("command", { command: ["absent"] }), /could not start absent/],
  [call("command", { command: ["sh", "-c", "echo hush; echo why >&2; exit 3"] }), /sh exited with code 3: why ->/],
  [
    call("command", { command: ["sh", "-c", "head -c 9000000 /dev/zero | tr '\\0' x | fold -w 9999"] }),
    /more than 8 MiB/,
  ],
  [call("command", { comand: ["true"] }), /"comand" is not allowed/],
])("%j fails", async (it, expected) => {
  const { cwd, env } = project();
  expect((await open({ it }, env, { cwd })).problems.join()).toMatch(expected);
});

test("a command that does not end is stopped at the deadline, or when the run is cancelled", async () => {
  const { cwd, env } = project();
  const values = { it: call("command", { command: ["sleep", "600"] }) };
  const { problems } = await open(values, { ...env, PURLIN_ENV_TIMEOUT: "0.1" }, { cwd });
  expect(problems).toEqual([expect.stringContaining("no answer within 0.1 s")]);
  await expect(open(values, env, { cwd, signal: AbortSignal.timeout(100) })).rejects.toMatchObject({
    code: "CANCELLED",
  });
});

test("a stack's outputs keep their secrets, and those that are not asked for are not decrypted", async () => {
  const secret = { [SIGNATURE_KEY]: SIGNATURES.secret, plaintext: '{"a":1}' };
  const decrypted = [];
  const read = async () => ({
    outputs: { url: ["u"], key: secret },
    decrypt: async (some) => (decrypted.push(Object.keys(some)), some),
  });
  const stacks = { all: { stack: "p/a" }, some: { stack: "p/a", outputs: ["url"] } };
  const { shown, masked } = await open({ it: call("pulumi-stacks", { stacks }) }, {}, { read });
  expect([shown.it.all.key, masked.it]).toEqual([
    { a: 1 },
    { all: { url: ["u"], key: "[secret]" }, some: { url: ["u"] } },
  ]);
  expect(decrypted).toEqual([["url", "key"], ["url"]]);
  const absent = call("pulumi-stacks", { stacks: { net: { stack: "p/a", outputs: ["x"] } } });
  expect((await open({ absent }, {}, { read })).problems.join()).toContain('for net: the stack has no output "x"');
});
