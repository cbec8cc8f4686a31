import { configEnvironment, type Job, runWithVerdict } from "../src/index.js";

function run(script: string, plan: object | (() => Promise<object>) = {}, signal = new AbortController().signal) {
  const command = { label: "sh", command: "/bin/sh", args: ["-c", `read -r plan <&3; ${script}`], cwd: "/", env: {} };
  return runWithVerdict({ signal, output: () => undefined } as unknown as Job, command, plan, "A hint.");
}

test.each([
  ["printf complete >&3", {}],
  ["printf complete >&3; exit 4", { error: "the program exited with code 4" }],
  ["exit 1", { error: "the program exited with code 1" }],
  ["exit 32", { bail: true }],
])("`%s` gives %j", async (script, response) => {
  expect(await run(script)).toEqual(response);
});

test.each([
  ["exit 0", "the program ended before its last line, so nothing is deleted"],
  ["printf 'while it slept' >&3", "the program ended while it slept, so nothing is deleted"],
])("`%s` is not a program that finished", async (script, message) => {
  await expect(run(script)).rejects.toMatchObject({ code: "PROGRAM_INCOMPLETE", message, hint: "A hint." });
});

test("the launcher reads the plan, and is stopped if there is none", async () => {
  const script = `[ "$plan" = '{"a":1}' ] && printf complete >&3`;
  expect(await run(script, async () => ({ a: 1 }))).toEqual({});
  await expect(run("exec /bin/sleep 600", () => Promise.reject(new Error("type error")))).rejects.toThrow("type error");
});

test("a cancelled run starts nothing", async () => {
  expect(await run("exit 1", {}, AbortSignal.abort())).toEqual({ bail: true });
});

test("config is in the environment while it fits", () => {
  const of = (value: string) => configEnvironment({ config: { k: value }, configSecretKeys: ["k"] });
  expect(of("v")).toEqual({ fits: true, env: { PULUMI_CONFIG: `{"k":"v"}`, PULUMI_CONFIG_SECRET_KEYS: `["k"]` } });
  expect(of("é".repeat(70_000))).toEqual({
    fits: false,
    env: { PULUMI_CONFIG: "{}", PULUMI_CONFIG_SECRET_KEYS: "[]" },
  });
});
