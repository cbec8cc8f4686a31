import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { checkOut, getJson, withDownload } from "../src/download.js";
import { listCached, type PluginRequest, readReceipt, removeCached, THIS_PLATFORM } from "../src/index.js";
import { type InstallOptions, installPlugin } from "../src/install/install.js";
import { type Answer, archive, sha256, temporaryFolder, webServer, write } from "./support.js";

const FILE = `pulumi-tool-x-v1.0.0-${THIS_PLATFORM}.tar.gz`;
const X = { kind: "tool", name: "x", version: "1.0.0" } as const;
const release = await archive({ name: "pulumi-tool-x", content: "one" });
const status =
  (code: number, headers = {}): Answer =>
  (response) =>
    response.writeHead(code, headers).end();

function world(variables: Record<string, string> = {}) {
  const root = temporaryFolder();
  const env = { PULUMI_HOME: root, HOME: root, PATH: process.env.PATH!, ...variables };
  const folder = join(root, "plugins/tool-x-v1.0.0");
  return {
    root,
    env,
    folder,
    install: (request: Partial<PluginRequest> = {}, options: Partial<InstallOptions> = {}) =>
      installPlugin({ ...X, ...request }, { env, cwd: root, finish: async () => undefined, ...options }),
    executable: () => readFileSync(join(folder, "pulumi-tool-x"), "utf8"),
    cached: () => readdirSync(join(root, "plugins")).filter((name) => name !== ".purlin-installs"),
  };
}

test("a plugin is downloaded once, with progress and a receipt", async () => {
  const { install, folder, executable } = world();
  const { url, requests } = await webServer(release);
  const progress: unknown[] = [];
  const server = `${url.replace("//", "//me:p%40ss@")}/\${NAME}/\${VERSION}/?token=t`;
  await Promise.all([1, 2].map(() => install({ server }, { onProgress: (event) => progress.push(event) })));
  expect(requests).toEqual([{ url: `/x/1.0.0/${FILE}?token=t`, authorization: `Basic ${btoa("me:p@ss")}` }]);
  expect([executable(), await readReceipt(folder)]).toEqual(["one", { checksum: sha256(release) }]);
  expect(progress.at(-1)).toMatchObject({ received: release.length, total: release.length, done: true });
});

test("a plugin with both an executable and a project file gets its dependencies", async () => {
  const { install, folder } = world();
  const { url } = await webServer(await archive({ name: "pulumi-tool-x" }, { name: "PulumiPlugin.yaml" }));
  const finished: string[] = [];
  await install({ server: url }, { finish: async (directory) => void finished.push(directory) });
  expect(finished).toEqual([folder]);
});

describe("a download", () => {
  test.each([
    [401, {}, '{"errors": [{"message": "hush is\\n\\u001bexpired"}]}', "HTTP 401: [secret] is expired", "GITHUB_TOKEN"],
    [403, {}, "<html>No</html>", "HTTP 403", "GITHUB_TOKEN"],
    [429, { "retry-after": "3600" }, "Slow down", "HTTP 429: too many requests: Slow down", "in 60 minutes"],
    [200, {}, "<html>", "the answer is a web page, not JSON", "sign-in page"],
  ])("that gets %i gives the server's reason at once", async (code, headers, body, cause, step) => {
    const { url, requests } = await webServer((response) => response.writeHead(code, headers).end(body));
    const error = await getJson({ url, headers: { authorization: "Bearer hush" } }, { env: {} }).catch(
      (thrown) => thrown,
    );
    expect([error.message, error.hint, requests.length]).toEqual([
      `${url}: ${cause}`,
      expect.stringContaining(step),
      1,
    ]);
  });

  test("is tried again after a server's error and a broken connection", async () => {
    const { install, executable } = world();
    const cutOff: Answer = (response) =>
      response.writeHead(200, { "content-length": release.length }).write("x", () => response.destroy());
    const { url, requests } = await webServer(status(503, { "retry-after": 0 }), cutOff, release);
    await install({ server: url });
    expect([requests.length, executable()]).toEqual([3, "one"]);
  });

  test("can be cancelled while the server has asked it to wait", async () => {
    const cancellation = new AbortController();
    const { url, requests } = await webServer((response) =>
      response.writeHead(429, { "retry-after": 30 }).end(() => setTimeout(() => cancellation.abort(), 300)),
    );
    await expect(getJson({ url }, { env: {}, signal: cancellation.signal })).rejects.toMatchObject({
      code: "CANCELLED",
    });
    expect(requests).toHaveLength(1);
  });

  test.each<[string, Answer | Promise<Buffer>, string, Partial<PluginRequest>]>([
    ["is missing", status(404), "PLUGIN_DOWNLOAD_FAILED", {}],
    [
      "is too large",
      (response) => response.writeHead(200, { "content-length": 2 ** 40 }).write("x"),
      "PLUGIN_ARCHIVE_INVALID",
      {},
    ],
    ["is no archive", Buffer.from("<html>"), "PLUGIN_ARCHIVE_INVALID", {}],
    ["holds another plugin", archive({ name: "pulumi-tool-y" }), "PLUGIN_ARCHIVE_INVALID", {}],
    ["has another checksum", release, "PLUGIN_CHECKSUM_MISMATCH", { checksums: { [THIS_PLATFORM]: "0".repeat(64) } }],
  ])("that %s is not tried again, leaves nothing and shows no password", async (_, answer, code, request) => {
    const { install, cached } = world();
    const { url, requests } = await webServer(await answer);
    const error = await install({ server: url.replace("//", "//me:hush@"), ...request }).catch((thrown) => thrown);
    expect([error.code, requests.length, cached()]).toEqual([code, 1, []]);
    expect(error.message).toMatch(/^cannot get the tool plugin "x" 1\.0\.0: (?!.*hush)/);
  });

  test("for another platform is verified, and gone afterwards", async () => {
    const { env, root, cached } = world();
    const { url, requests } = await webServer(release);
    const download = await withDownload({ ...X, server: url }, "darwin-arm64", { env, cwd: root }, (got) => got);
    expect([download.checksum, existsSync(download.path), cached()]).toEqual([sha256(release), false, []]);
    expect(requests[0]?.url).toBe("/pulumi-tool-x-v1.0.0-darwin-arm64.tar.gz");
  });
});

describe("the source", () => {
  test("may be overridden by a pattern", async () => {
    const { url, requests } = await webServer(release);
    const overrides = `^other=${url}/no,^github://[^/]+/(?P<org>\\w+)/(.*)=${url}/\${org}/$2`;
    await world({ PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: overrides }).install({
      server: "github://code.test/acme/tools",
    });
    expect(requests[0]?.url).toBe(`/acme/tools/${FILE}`);
  });

  test("may be a folder that mirrors it, which knows the newest version", async () => {
    const { root, install } = world({ PURLIN_PLUGIN_MIRROR: "mirror" });
    for (const version of ["1.9.0", "1.10.0"]) write(join(root, "mirror", FILE.replace("1.0.0", version)), release);
    expect(await install({ version: undefined })).toBe("1.10.0");
  });

  test("may be an npm package, whose `bin` becomes the executable", async () => {
    const { root, install, executable } = world({ PURLIN_PLUGIN_MIRROR: "mirror" });
    const serve = async (bin: string) =>
      write(
        join(root, "mirror/pulumi-tool-x-v1.0.0.tgz"),
        await archive(
          { name: "package/package.json", content: JSON.stringify({ bin }) },
          { name: "package/cli.js", content: "script", mode: 0o644 },
        ),
      );
    await serve("../cli.js");
    await expect(install({ server: "npm:x" })).rejects.toThrow("its `bin` leads out");
    await serve("./cli.js");
    await install({ server: "npm:x" });
    expect(executable()).toBe("script");
  });

  test.each([
    ["ftp://me:hush@host.test", "1.0.0", '"ftp://host.test" is not a source'],
    ["github://host.test", "1.0.0", "has to be like github://"],
    ["gitlab://host.test/a/b", "1.0.0", "has to be like gitlab://"],
    ["git://host.test/../x", "1.0.0", "a git source is a host and a path"],
    ["npm:--flag", "1.0.0", "is not the name of an npm package"],
    ["http://127.0.0.1:1", undefined, "cannot say which version is the newest"],
  ])("%s is refused", (server, version, cause) => expect(world().install({ server, version })).rejects.toThrow(cause));
});

describe("with git", () => {
  function repository(root: string, env: Record<string, string>, name: string) {
    const folder = join(root, name);
    const git = (...args: string[]) =>
      execFileSync("git", ["-C", folder, "-c", "user.name=t", "-c", "user.email=t@test", ...args], {
        env,
        stdio: "pipe",
      })
        .toString()
        .trim();
    write(join(folder, "tools/x/pulumi-tool-x"), name, 0o755);
    for (const step of ["init", "add .", "commit -m first", "tag v1.2.0", "tag v2.0.0-rc.1"]) git(...step.split(" "));
    return { folder, git };
  }

  test("the newest stable tag is installed, and its commit is the checksum", async () => {
    const { root, env, install } = world({ GIT_ALLOW_PROTOCOL: "file" });
    const { folder, git } = repository(root, env, "origin");
    write(join(root, ".gitconfig"), `[url "file://${folder}"]\ninsteadOf = https://code.test/acme/repo\n`);
    expect(await install({ version: undefined, server: "git://code.test/acme/repo/tools/x" })).toBe("1.2.0");
    const installed = join(root, "plugins/tool-code.test_acme_repo_tools_x-v1.2.0");
    expect(await readReceipt(installed)).toEqual({ checksum: git("rev-parse", "HEAD") });
    expect(readdirSync(installed).sort()).toEqual([".purlin-receipt.json", "tools"]);
  });

  test("the user's repository is left alone, even in one of its hooks", async () => {
    const { root, env } = world();
    const [origin, own] = [repository(root, env, "origin"), repository(root, env, "own")];
    const state = () => [own.git("log", "--decorate"), own.git("status", "--short"), own.git("config", "--list")];
    const before = state();
    const hook = { ...env, GIT_DIR: join(own.folder, ".git"), GIT_INDEX_FILE: join(own.folder, ".git/index") };
    await checkOut(`file://${origin.folder}`, "HEAD", join(root, "checkout"), { cwd: own.folder, env: hook });
    await expect(checkOut(`file://${origin.folder}`, "HEAD", own.folder, { cwd: root, env })).rejects.toThrow(
      "not empty",
    );
    expect([state(), readdirSync(join(root, "checkout"))]).toEqual([before, ["tools"]]);
  });
});

describe("what was there", () => {
  test("is replaced only on request, and comes back when the new plugin's dependencies cannot be installed", async () => {
    const { root, folder, install, executable, cached } = world();
    const [one, two] = [write(join(root, "one"), "one", 0o755), write(join(root, "two"), "two", 0o755)];
    await install({}, { file: one });
    await install({}, { file: two });
    expect(executable()).toBe("one");

    write(`${folder}.lock`, "");
    write(join(root, "source/PulumiPlugin.yaml"), "runtime: nodejs\n");
    const failing = { file: join(root, "source"), replace: true, finish: () => Promise.reject(new Error("no npm")) };
    await expect(install({}, failing)).rejects.toThrow("no npm");
    await expect(install({ version: "2.0.0" }, failing)).rejects.toThrow("no npm");
    expect([executable(), cached()]).toEqual(["one", ["tool-x-v1.0.0", "tool-x-v1.0.0.lock"]]);

    await install({}, { file: two, replace: true });
    expect([executable(), existsSync(two)]).toEqual(["two", true]);
  });

  test("stays when every plugin is removed, unless it is a plugin, and so does what a link leads to", async () => {
    const { root, env, folder, install, cached } = world();
    await install({}, { file: write(join(root, "one.tgz"), release) });
    const source = write(join(root, "source/pulumi-tool-y"), "mine", 0o755);
    symlinkSync(join(root, "source"), join(root, "plugins/tool-y-v1.0.0"));
    symlinkSync(join(root, "source"), join(folder, "link"));
    for (const name of ["notes/a", "tool-z-v1.0.0", "tool-z-v1.0.0 copy/a"]) write(join(root, "plugins", name), "");
    for (const plugin of await listCached(env)) await removeCached(plugin.folder);
    expect([cached(), existsSync(source)]).toEqual([["notes", "tool-z-v1.0.0", "tool-z-v1.0.0 copy"], true]);
  });
});
