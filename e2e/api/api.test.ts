import { join } from "node:path";
import { FIXTURES, isMutation, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const USER = join(FIXTURES, "api-user.mjs");
const scenario = async (box: Sandbox, name: string) =>
  JSON.parse((await box.ok([USER, name], { tool: process.execPath })).stdout);

test.each([{}, { PURLIN_ISOLATE: "1" }])("an inline program in a workspace in memory, with %j", async (env) => {
  expect(await scenario(new Sandbox(env), "lifeCycle")).toEqual({
    created: ["a", "late", "p-dev"],
    again: { same: 3 },
    outputs: { size: "007", token: "[secret]" },
    destroyed: { delete: 3 },
    missing: "STACK_NOT_FOUND",
    wrote: 0,
  });
});

test("one stack's failure, environment and cancellation reach no other", async () => {
  const box = new Sandbox();
  const failed = "DEPLOYMENT_FAILED PROGRAM_FAILED";
  expect(await scenario(box, "neighbours")).toEqual({
    good: "succeeded", plain: "succeeded", throws: failed, rejects: failed, timer: failed, applies: failed,
    refused: expect.stringMatching(/^DEPLOYMENT_FAILED PROVIDER/), cancelled: "CANCELLED",
  });
  const seen = box
    .calls()
    .filter(isMutation)
    .map(({ name, inputs, mapped }) => `${name} ${inputs?.stack} ${mapped}`);
  expect(seen.sort()).toEqual(["good good mine", "plain plain undefined", "refused undefined undefined"]);
});

test("what an inline program declares in work that it does not await is not deleted", async () => {
  const box = new Sandbox();
  expect(await scenario(box, "floating")).toEqual({
    resourceChanges: { same: 2 },
    tooLate: expect.stringMatching(/^DEPLOYMENT_FAILED/),
  });
  expect(box.mutations()).toEqual(["Create b"]);
});

test("an error of the caller's own still ends its process", async () => {
  expect(await new Sandbox().run([USER, "ownFailure"], { tool: process.execPath })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the caller's own"),
  });
});
