import { asPeer, PEER_MINOR } from "../support/peer.js";
import { stopAll, Team } from "./support.js";

afterEach(stopAll);

const EXPERIMENTAL = { env: { PULUMI_EXPERIMENTAL: "true" } };

(PEER_MINOR >= 260 || process.env.PURLIN_LONG ? test : test.skip)(
  "Pulumi's --remote previews and deploys on our runner, and fails when the run does",
  async () => {
    const team = await Team.create();
    const { box, repository } = team;
    team.commit(
      'exports.id = new Thing("a", {}).id; console.log("with " + process.env.HIDDEN); if (process.env.FAIL) throw new Error("no luck");',
    );
    team.startRunner(await team.prepare());
    const remote = `--stack admin/p/dev --remote ${repository} --remote-git-branch main --remote-skip-install-dependencies --remote-env-secret HIDDEN=hunter2`;
    const peer = asPeer(box, EXPERIMENTAL);
    expect((await box.ok(`preview ${remote}`, peer)).all).toMatch(/test:index:Thing a create/);
    expect(box.objects()).toEqual([]);
    const { all } = await box.ok(`up --yes ${remote}`, peer);
    expect(all).toMatch(/test:index:Thing a created.*with \[secret]/s);
    expect([all.includes("hunter2"), box.objects()]).toEqual([false, ["a-1"]]);
    expect((await box.ok(`up --yes ${remote}`, peer)).all).toMatch(/id: "a-1".*2 unchanged/s);
    const failed = await box.run(`up --yes ${remote} --remote-env FAIL=1`, peer);
    expect(failed.all).toContain("no luck");
    // Pulumi 3.125 does not look at the result.
    if (PEER_MINOR >= 260)
      expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining("deployment failed")]);
  },
);

(PEER_MINOR >= 260 ? test : test.skip)("our JSON has what Pulumi's has", async () => {
  const team = await Team.create();
  const { box } = team;
  team.commit('new Thing("a", {});');
  team.startRunner(await team.prepare());
  await team.settled(await team.queue("detect-drift"));
  await box.ok(
    "deployment settings edit --env A=b --secret-env C=d --pre-run-command true --shell bash --runner-pool default",
  );
  await box.ok("stack schedule new --kind ttl --once 2099-01-01T00:00:00Z --delete-after-destroy");
  await box.ok(["stack", "schedule", "new", "--kind=drift", "--cron=0 0 * * *"]);
  const commands = ["list", "get 1", "log 1 --all", "log 1 --job 0 --step 0", "settings get"].map(
    (rest) => `deployment ${rest}`,
  );
  // Go writes a time without the zeros at its end, and a field that has no value as an empty one.
  const normal = (_, value) => (/^\d{4}-\d\d-\d\dT/.test(value) ? Date.parse(value) : value || undefined);
  for (const command of [...commands, "stack schedule list", "stack drift status", "stack drift list"]) {
    const [theirs, ours] = await Promise.all(
      [asPeer(box, EXPERIMENTAL), {}].map((tool) => box.ok(`${command} --output json`, tool)),
    );
    const defined = (text) => JSON.parse(text, normal);
    expect({ [command]: defined(ours.stdout) }).toMatchObject({ [command]: defined(theirs.stdout) });
  }
});
