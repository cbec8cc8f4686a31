// What a run may read when somebody other than its requester has written its settings.
import { ESC } from "./access-table.js";
import { ROOT } from "./harness.js";
import { ISSUER, ISSUERS, logInJob, trust } from "./issuer.js";
import { options, REPOSITORY, type RunServer, type RunStack, source } from "./run-harness.js";

const ACME = "/api/admin/organizations/acme";
const VAULT = `${ESC}/acme/authors/vault`;
const NETWORK = "/api/stacks/acme/p/authors-network";
const COMMAND = { operationContext: { preRunCommands: ["make"] } };
const ALLOWED = Array(5).fill("allowed");
const refused = (why: string) => Array(5).fill(expect.stringMatching(`written by ${why}.*settings destroy`));

export function describeAuthors(server: RunServer): void {
  beforeAll(async () => {
    await server.harness.newStack("authors-network");
    for (const [name, text] of Object.entries({
      vault: "values: {a: 1}",
      open: "values: {s: {fn::open::pulumi-stacks: {stacks: {net: {stack: p/authors-network}}}}}",
    })) {
      await server.harness.ok(`POST ${ESC}/acme`, { project: "authors", name });
      await server.harness.ok(`PATCH ${ESC}/acme/authors/${name}`, text);
    }
  });

  /** Tries each way to the vault and to the network's outputs with the token of the next run, and then ends the run. */
  async function reads(stack: RunStack, result = {}): Promise<string[]> {
    const job = await stack.start();
    const calls: [string, unknown?][] = [
      [`POST ${VAULT}/open`, {}],
      [`POST ${ESC}/acme/yaml/open`, "imports: [authors/vault]"],
      [`GET ${NETWORK}/export`],
      [`POST ${NETWORK}/batch-decrypt`, { ciphertexts: [] }],
      [`POST ${ESC}/acme/authors/open/open`, {}],
    ];
    await server.harness.ok(
      "PUT /api/user/token/environments",
      { environments: ["authors/vault", "authors/open"] },
      job.token,
    );
    const answers = [];
    for (const [call, body] of calls) {
      const { status, text } = await server.harness.send(call, body, job.token);
      answers.push(status === 200 ? "allowed" : text);
    }
    await server.harness.ok(`GET ${stack.path}/export`, undefined, job.token);
    await job.finish(result);
    return answers;
  }

  async function preview(stack: RunStack, request = {}): Promise<string[]> {
    await stack.ok("POST /", { operation: "preview", ...request });
    return reads(stack);
  }

  /** Gives a stack whose command is by a new user, who writes that stack and reads one environment. */
  async function editedBy(name: string): Promise<RunStack> {
    const stack = await server.stack();
    const author = await server.harness.newUser(name, "write", stack.path);
    await server.harness.ok(`PUT ${ESC}/acme/authors/open/roles/${name}`, { role: "read" });
    await stack.ok("POST /settings", COMMAND, author);
    return stack;
  }

  test("a run reads only what the author of its settings may read now", async () => {
    const stack = await editedBy("ann");
    expect(await preview(stack)).toEqual(refused("ann, who may not"));
    const own = { inheritSettings: false, agentPoolID: stack.pool.id, ...source({ repoUrl: REPOSITORY }) };
    expect(await preview(stack, own)).toEqual(ALLOWED);
    await server.harness.ok(`PUT ${VAULT}/roles/ann`, { role: "read" });
    await server.harness.ok(`PUT ${NETWORK}/roles/ann`, { role: "outputs" });
    expect(await preview(stack)).toEqual(ALLOWED);
  });

  test("an administrator takes settings over only by removing them, and a queued run keeps its authors", async () => {
    const stack = await editedBy("bob");
    await stack.ok("POST /settings", source({ branch: "next" }));
    const settings = await stack.ok("PUT /settings", await stack.ok("GET /settings"));
    await stack.ok("POST /", { operation: "preview" });
    await stack.ok("DELETE /settings");
    await stack.ok("PUT /settings", settings);
    expect(await reads(stack)).toEqual(refused("bob"));
    await stack.ok("POST /settings", COMMAND, await server.harness.newUser("changes-nothing", "write", stack.path));
    expect(await preview(stack)).toEqual(ALLOWED);
  });

  test("a removed author may read nothing, whatever a new user of that name may", async () => {
    const stack = await editedBy("cat");
    await server.harness.ok("DELETE /api/admin/users/cat");
    await stack.ok("POST /settings", source({ branch: "next" }), await server.harness.newUser("cat", "admin"));
    expect(await preview(stack)).toEqual(refused("cat, who has been removed"));
  });

  test("a schedule's run and its remediation have the authors too", async () => {
    const stack = await editedBy("dan");
    const { id } = await stack.ok("POST /drift/schedules", { scheduleCron: "0 0 29 2 *", autoRemediate: true }, ROOT);
    await server.db.updateTable("schedules").set({ next_time: 1 }).where("id", "=", id).execute();
    await server.keepUp();
    await stack.ok("DELETE /settings");
    expect(await reads(stack, { resourceChanges: { update: 1 } })).toEqual(refused("dan"));
    expect(await reads(stack, { status: "failed" })).toEqual(refused("dan"));
  });

  test("requiring approval adopts no settings, even for a request that repeats them", async () => {
    const stack = await editedBy("eve");
    await stack.ok("PUT /approval", { required: true });
    await stack.ok("POST /settings", options({ skipInstallDependencies: true }));
    expect(await preview(stack)).toEqual(refused("eve"));
    expect(await preview(stack, { ...(await stack.ok("GET /settings")), inheritSettings: false })).toEqual(
      refused("eve"),
    );
  });

  test("a CI login counts with the roles of its own token, while its issuer is trusted", async () => {
    const { harness } = server;
    const stack = await server.stack();
    await harness.ok(`POST ${ACME}/teams`, { name: "authors" });
    await harness.ok(`PUT ${stack.path}/team-roles/authors`, { role: "write" });
    const policies = [{ roleID: "write" }, { tokenType: "team", teamName: "authors" }];
    const issuer = await trust(harness, { name: "authors", url: ISSUER }, ...policies);
    await stack.ok("POST /settings", COMMAND, await logInJob(harness, {}));
    expect(await preview(stack)).toEqual(ALLOWED);
    await stack.ok("POST /settings", source({ branch: "next" }), await logInJob(harness, {}, "team:authors"));
    expect(await preview(stack)).toEqual(refused("a CI login as oidc:acme/authors, who may not"));
    await harness.ok(`DELETE ${ISSUERS}/${issuer}`);
    expect(await preview(stack)).toEqual(refused("oidc:acme/authors, who .* no longer trusted"));
  });
}
