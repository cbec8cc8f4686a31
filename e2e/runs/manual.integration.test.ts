import { mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { textsOf } from "../manual/page.js";
import { PURLIN } from "../support/sandbox.js";
import { stopAll, Team } from "./support.js";

afterAll(stopAll);

test("the commands of docs/runs.md do what it says", async () => {
  const team = await Team.create();
  const { box } = team;
  const program = (name) => `new Thing("${name}", { size: 1 }); console.log("the key is " + process.env.API_KEY);`;
  function commitInWeb(name: string) {
    box.program(program(name));
    renameSync(join(box.project, "index.js"), join(box.project, "web/index.js"));
    return team.commit();
  }
  mkdirSync(join(box.project, "web"));
  for (const file of ["Pulumi.yaml", "package.json"]) box.write(`web/${file}`, box.read(file));
  commitInWeb("first");
  async function follow(block: string, env = {}) {
    const script = `cd ${box.root}\n${block.replaceAll("https://git.example.com/infra.git", team.repository)}`;
    const PATH = [dirname(PURLIN), box.env.PATH].join(delimiter);
    return (await box.ok(["-ec", script], { tool: "/bin/sh", env: { PATH, PULUMI_STACK: "admin/p/dev", ...env } })).all;
  }
  const [pool, run, settings, require, approve, schedules, ...rest] = textsOf("runs.md", "sh");
  expect(rest).toEqual([]);

  const [addPool, startRunner] = pool.split("\n");
  await follow(addPool);
  const runner = team.startRunner("", "--cwd", box.root, ...startRunner.split(" ").slice(2));

  expect(await follow(run)).toMatch(
    /\[Get source]\nChecked out \w{40}.*\[Install dependencies].*first.*update +succeeded/s,
  );
  expect(box.objects()).toEqual(["first-1"]);

  const said = await follow(settings);
  expect(said).toMatch(/API_KEY \(secret\).*\$ node --version\nv\d+.*the key is \[secret].*\[Run refresh]/s);
  expect(said).not.toContain("abc123");

  const planned = commitInWeb("second");
  await follow(require);
  expect((await team.settled(4, "awaiting-approval")).purlin).toMatchObject({
    resourceChanges: { create: 1, delete: 1 },
  });
  commitInWeb("third");
  expect(await box.fails("deployment approve 4", { code: 3 })).toContain("somebody else");
  await follow(approve, { PULUMI_ACCESS_TOKEN: await team.addUser("reviewer", "write") });
  expect((await team.settled(4)).purlin).toMatchObject({ commit: planned, decision: { by: "reviewer" } });
  expect(box.objects()).toEqual(["second-1"]);

  const object = JSON.parse(readFileSync(join(box.cloud, "second-1.json"), "utf8"));
  box.write("../cloud/second-1.json", JSON.stringify({ ...object, size: 2 }));
  expect(await follow(schedules)).toMatch(
    /detect \+ auto-remediate.*pulumi update.*destroy \+ delete stack.*Drift detected: +yes/s,
  );

  runner.child.kill("SIGTERM");
  expect(await runner.done).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Run 5 of admin/p/dev is done."),
  });
  expect(readdirSync(join(box.root, ".pulumi/runner/runs"))).toEqual([]);
}, 600_000);
