import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remoteOf, revisionOf } from "../src/git-source.js";
import { commit, git, listen, newFolder, newRepository, read, runJob, serveGit } from "./support.js";

/** Ends the job once the source is there, which saves starting the CLI. */
const showing = (command: string) => [`${command}; exit 1`];

test.each([
  "",
  "--upload-pack=touch x",
  "ext::sh -c touch% x",
  "fd::0",
  "hg://example.com/a",
  "ssh://-oProxyCommand=x/a",
  "ssh://%2DoProxyCommand=x@example.com/a",
  "ssh://git:password@example.com/a",
  "-oProxyCommand=x:a",
  "git@example.com:--option",
  "https://example.com/a\nhost=other",
  "../beside",
])("the URL %j is refused", (repoUrl) => {
  expect(() => remoteOf({ repoUrl, gitAuth: { sshAuth: { sshPrivateKey: "k" } } }, true)).toThrow("URL is not valid");
});

test.each([
  [{ repoUrl: "file:///srv/a" }, "own disk"],
  [{ repoUrl: "/srv/a" }, "own disk"],
  [{ repoUrl: "git@example.com:a.git" }, "needs a private key"],
  [{ repoUrl: "git://example.com/a", gitAuth: { accessToken: "t" } }, "cannot be used"],
  [{ repoUrl: "https://example.com/a", gitAuth: { sshAuth: { sshPrivateKey: "k" } } }, "cannot be used"],
  [{ repoUrl: "http://example.com/a", gitAuth: { accessToken: "t" } }, "plain HTTP"],
  [{ repoUrl: "https://example.com/a", gitAuth: { accessToken: "t\nhost=other" } }, "line break"],
])("%j is refused", (source, message) => {
  expect(() => remoteOf(source, false)).toThrow(message);
});

test("credentials are taken out of a URL", () => {
  expect(remoteOf({ repoUrl: "https://me:p%40ss@example.com/a" }, false)).toEqual({
    url: "https://example.com/a",
    protocol: "https",
    login: { origin: "https://example.com", user: "me", password: "p@ss" },
  });
});

test.each(["--upload-pack=x", "+main", "main:refs/heads/x", "*", "a b", "main^", "a..b", "a@{1}", "a/", "a\n"])(
  "the branch %j is refused, and is no commit either",
  (name) => {
    expect(() => revisionOf({ branch: name })).toThrow("not the name of a branch");
    expect(() => revisionOf({ commit: name })).toThrow("not a commit's hash");
  },
);

describe("a revision", () => {
  const repoUrl = newRepository();
  const first = commit(repoUrl, { which: "first" });
  git(repoUrl, "tag", "-a", "-m", "A tag", "v1");
  git(repoUrl, "branch", "$(touch${IFS}x);'");
  const second = commit(repoUrl, { which: "second" });
  git(repoUrl, "branch", first.slice(0, 8));

  test.each([
    [{}, second],
    [{ branch: "main" }, second],
    [{ branch: "refs/heads/main" }, second],
    [{ branch: "$(touch${IFS}x);'" }, first],
    [{ tag: "v1" }, first],
    [{ commit: first }, first],
    [{ commit: first.slice(0, 8) }, first],
  ])("%j is checked out", async (revision, hash) => {
    const server = await runJob({ source: { repoUrl, ...revision }, commands: showing("ls; cat which") });
    expect(server.result.commit).toBe(hash);
    expect(server.log).toContain(`\nPulumi.yaml\nwhich\n${hash === first ? "first" : "second"}\n`);
  });

  test.each([
    [{ branch: "nowhere" }, "couldn't find remote ref refs/heads/nowhere"],
    [{ commit: "0123456789".repeat(4) }, "has no commit 0123"],
  ])("%j fails the run", async (revision, reason) => {
    const server = await runJob({ source: { repoUrl, ...revision } });
    expect(server.result).toEqual({ status: "failed", reason: expect.stringContaining(reason) });
    expect(server.entries).toContainEqual({ step: "Get source", status: "failed" });
  });
});

test.each(["..", "../home", "out", "Pulumi.yaml", "missing"])("the folder %s is not worked in", async (repoDir) => {
  const repoUrl = newRepository();
  symlinkSync(newFolder(), join(repoUrl, "out"));
  commit(repoUrl, {});
  const server = await runJob({ source: { repoUrl, repoDir }, commands: ["true"] });
  expect(server.result.reason).toContain(`"${repoDir}" is not a folder inside the repository`);
});

test("a project above the clone is not taken for the run's", async () => {
  const [repoUrl, folder] = [newRepository(), newFolder()];
  git(repoUrl, "rm", "--quiet", "Pulumi.yaml");
  commit(repoUrl, {});
  writeFileSync(join(folder, "Pulumi.yaml"), "name: p\nruntime: nodejs\n");
  expect((await runJob({ source: { repoUrl }, runner: { folder } })).result.reason).toContain("has no Pulumi.yaml");
});

describe("over HTTP", () => {
  const password = `pa$$ "word' %s\\`;

  test.each([
    [{ basicAuth: { userName: "me", password } }, `me:${password}`],
    [{ accessToken: password }, `x-access-token:${password}`],
  ])("%j is in no argument, file or later variable", async (gitAuth, credentials) => {
    const bin = newFolder();
    const wrapper = `#!/bin/sh\necho "$@" >> ${bin}/arguments\nPATH='${process.env.PATH}' exec git "$@"\n`;
    writeFileSync(join(bin, "git"), wrapper, { mode: 0o755 });
    const server = await runJob({
      source: { repoUrl: `${await serveGit(newRepository(), credentials)}/.git`, gitAuth },
      runner: { env: { PATH: `${bin}:${process.env.PATH}` } },
      commands: showing("env; cat .git/config .git/FETCH_HEAD; ls -A $HOME"),
    });
    expect(server.log).toContain("Checked out");
    expect(server.log + read(join(bin, "arguments"))).not.toMatch(/pa\$\$|PURLIN_GIT/);
  });

  test("a wrong password fails the run", async () => {
    const repoUrl = `${await serveGit(newRepository(), "me:right")}/.git`;
    const server = await runJob({ source: { repoUrl, gitAuth: { accessToken: "wrong" } } });
    expect(server.result.reason).toContain("Authentication failed");
  });

  test("credentials do not follow a redirect to another origin", async () => {
    const other = await serveGit(newRepository(), "x-access-token:right");
    const first = await listen((request, response) => response.writeHead(302, { location: other + request.url }).end());
    const server = await runJob({ source: { repoUrl: `${first}/.git`, gitAuth: { accessToken: "right" } } });
    expect(server.result.reason).toContain("could not read Username");
  });
});

test("ssh gets the run's key alone, which is gone before the run's commands start", async () => {
  const bin = join(newFolder(), "a b");
  mkdirSync(bin);
  const ssh = `#!/bin/sh
[ "$1" = -G ] && exit 0
{ printf '%s\\n' "$@"; cat "$4"; "$SSH_ASKPASS"; } > "${bin}/seen"
for last; do :; done; eval "$last"`;
  writeFileSync(join(bin, "ssh"), ssh, { mode: 0o755 });
  const server = await runJob({
    source: {
      repoUrl: `git@localhost:${newRepository()}`,
      gitAuth: { sshAuth: { sshPrivateKey: "line 1\r\nline 2", password: "it's $secret" } },
    },
    runner: { env: { PATH: `${bin}:${process.env.PATH}`, HOME: bin, SSH_AUTH_SOCK: join(bin, "agent") } },
    commands: showing("ls .."),
  });
  const seen = read(join(bin, "seen"));
  expect(seen).toContain(`StrictHostKeyChecking=yes`);
  expect(seen).toContain(`\nUserKnownHostsFile="${bin}/.ssh/known_hosts"\n`);
  expect(seen).toMatch(/\nline 1\nline 2\nit's \$secret\n$/);
  expect(server.log).toContain("\nbin\nhome\nsource\ntmp\nvariables\n");
  expect(existsSync(seen.split("\n")[3])).toBe(false);
});
