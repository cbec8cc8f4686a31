import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { selfSigned } from "../support/certificate.js";
import { listen, type Proxy } from "../support/proxies.js";
import { type Answer, archive, PLATFORM, Releases, tool } from "../support/releases.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";

const HOSTS = ["github.com", "api.github.com", "get.pulumi.com", "code.test", "assets.test", "registry.test"];
const FILE = `pulumi-tool-x-v1.2.0-${PLATFORM}.tar.gz`;
const opened: Proxy[] = [];

afterAll(() => (removeSandboxes(), opened.forEach((server) => server.close())));

/** Every host is one server on loopback, behind a proxy that connects to nothing else. */
async function world() {
  const box = new Sandbox();
  const releases = new Releases();
  const { path, ...tls } = selfSigned(box.root, ...HOSTS);
  const origin = await listen(createServer(tls, releases.listener));
  const proxy = await listen(
    createHttpServer().on("connect", (_, client) => {
      const upstream = connect(origin.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client
        .on("error", () => upstream.destroy())
        .pipe(upstream.on("error", () => client.destroy()))
        .pipe(client);
    }),
  );
  opened.push(origin, proxy);
  Object.assign(box.env, {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`,
    NODE_EXTRA_CA_CERTS: path,
    GIT_SSL_CAINFO: path,
  });
  const runs = async (name = "x") => (await box.ok(`plugin run ${name} -- --flag`)).stdout.trim();
  return { box, releases, runs, release: await archive(tool("x")) };
}

const status =
  (code: number, headers = {}): Answer =>
  (_, response) =>
    response.writeHead(code, headers).end();
const cutOff =
  (bytes: Buffer): Answer =>
  (_, response) =>
    response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, 20), () => response.destroy());

test.concurrent("Pulumi's own releases: GitHub first, and then its other server", async () => {
  const { box, releases, runs, release } = await world();
  releases.serve("/repos/pulumi/pulumi-tool-x/releases/latest", status(503), { tag_name: "v1.2.0" });
  expect(await box.fails("plugin install tool x")).toMatch(/github\.com.*HTTP 404.*get\.pulumi\.com.*HTTP 404/);
  releases.serve(`/releases/plugins/${FILE}`, cutOff(release), release);
  await box.ok("plugin install tool x");
  expect(await runs()).toBe("x --flag");
  releases.serve(`/pulumi/pulumi-tool-x/releases/download/v1.2.0/${FILE}`, await archive(tool("x", "github")));
  await box.ok("plugin install tool x v1.2.0 --reinstall");
  expect(await runs("x@1.2.0")).toBe("github --flag");
});

test.concurrent("a private authority is trusted through SSL_CERT_FILE, and is named when it is missing", async () => {
  const { box, releases, runs, release } = await world();
  const { NODE_EXTRA_CA_CERTS: authority } = box.env;
  delete box.env.NODE_EXTRA_CA_CERTS;
  releases.serve(`/${FILE}`, release);
  const install = "plugin install tool x 1.2.0 --server https://code.test";
  expect(await box.fails(install)).toMatch(/not trusted.*through the proxy[^]*SSL_CERT_FILE/);
  await box.ok(install, { env: { SSL_CERT_FILE: authority } });
  expect(await runs()).toBe("x --flag");
});

test.concurrent("a private GitHub gets the token, and the host of its assets does not", async () => {
  const { box, releases, runs, release } = await world();
  const install = "plugin install tool x 1.2.0 --server github://code.test/acme/tools";
  box.env.GITHUB_TOKEN = "hush-hush";
  releases.serve(
    "/repos/acme/tools/releases/tags/v1.2.0",
    status(401),
    status(404),
    { assets: [] },
    { assets: [{ name: FILE, url: "https://code.test/asset" }] },
  );
  releases.serve("/asset", status(429, { "retry-after": 0 }), status(302, { location: "https://assets.test/blob" }));
  releases.serve("/blob", release);
  expect(await box.fails(install)).toMatch(/HTTP 404 .without GITHUB_TOKEN, which got HTTP 401/);
  expect(await box.fails(install)).toContain(`has no ${FILE}`);
  expect((await box.ok(install)).all).not.toContain("hush-hush");
  expect(await runs()).toBe("x --flag");
  expect(new Set(releases.requests.map(({ host, authorization }) => `${host} ${authorization}`))).toEqual(
    new Set(["code.test token hush-hush", "code.test undefined", "assets.test undefined"]),
  );
});

test.concurrent("GitLab", async () => {
  const { box, releases, runs, release } = await world();
  box.env.GITLAB_TOKEN = "hush-hush";
  releases.serve("/api/v4/projects/42/releases/permalink/latest", Buffer.from("<html>"), { tag_name: "v1.2.0" });
  releases.serve(`/api/v4/projects/42/releases/v1.2.0/downloads/${FILE}`, status(500), cutOff(release), release);
  expect(await box.fails("plugin install tool x --server gitlab://code.test/42")).toContain("a web page, not JSON");
  await box.ok("plugin install tool x --server gitlab://code.test/42");
  expect([await runs(), releases.requests.at(-1)?.authorization]).toEqual(["x --flag", "Bearer hush-hush"]);
});

test.concurrent("git, for a plugin and for a template", async () => {
  const { box, releases, runs } = await world();
  const repository = join(box.root, "repository");
  const git = (...args: string[]) =>
    execFileSync("git", ["-C", repository, "-c", "user.name=t", "-c", "user.email=t@test", ...args], {
      env: box.env,
      stdio: "pipe",
    });
  box.write("../repository/tools/x/pulumi-tool-x", tool("x").content ?? "", 0o755);
  box.write("../repository/starter/Pulumi.yaml", "name: ${PROJECT}\ndescription: ${DESCRIPTION}\n");
  for (const step of ["init", "add .", "commit -m first", "tag v1.2.0"]) git(...step.split(" "));
  const backend: Answer = async (request, response) => {
    const [path = "", query = ""] = (request.url ?? "").split("?");
    const input = Buffer.concat(await request.toArray());
    const env = {
      ...box.env,
      GIT_PROJECT_ROOT: repository,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO: path.replace(/^\/acme\/repo(\.git)?/, "/.git"),
      QUERY_STRING: query,
    };
    const reply = execFileSync("git", ["http-backend"], {
      input,
      env: { ...env, REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] },
    });
    const split = reply.indexOf("\r\n\r\n");
    response
      .writeHead(200, { "content-type": /Content-Type: (.*)/.exec(reply.toString())?.[1] })
      .end(reply.subarray(split + 4));
  };
  const server = "git://code.test/acme/repo/tools/x";
  expect(await box.fails(`plugin install tool x --server ${server}`)).toContain("not found");
  for (const base of ["/acme/repo", "/acme/repo.git"])
    for (const path of ["/info/refs?service=git-upload-pack", "/git-upload-pack"]) releases.serve(base + path, backend);
  expect(await box.fails(`plugin install tool x 9.0.0 --server ${server}`)).toContain("refs/tags/v9.0.0");
  expect((await box.ok(`plugin install tool x --server ${server}`)).stderr).toContain('"x" 1.2.0');
  expect(await runs("../.pulumi/plugins/tool-code.test_acme_repo_tools_x-v1.2.0/tools/x")).toBe("x --flag");

  expect(await box.fails("new https://code.test/acme/repo.git --yes --dir ../made -g")).toContain(
    "Add one of its folders to that: starter",
  );
  await box.ok("new https://code.test/acme/repo.git/starter --yes --dir ../made -g -d first");
  expect(box.read("../made/Pulumi.yaml")).toBe("name: made\ndescription: first\n");
  const collection = {
    PULUMI_TEMPLATE_GIT_REPOSITORY: "https://code.test/acme/repo.git",
    PULUMI_TEMPLATE_BRANCH: "v1.2.0",
  };
  await box.ok("new starter --yes --dir ../named -g", { env: collection });
  expect(box.read("../named/Pulumi.yaml")).toContain("name: named");
  expect(await box.fails("new absent --yes --dir ../other -g", { env: collection })).toContain(
    "go, javascript, python, typescript",
  );
});

test.concurrent("npm", async () => {
  const { box, releases, runs } = await world();
  const manifest = { name: "x-tool", version: "1.2.0", bin: "cli.sh" };
  const tarball = await archive(
    { name: "package/package.json", content: JSON.stringify(manifest) },
    { ...tool("x"), name: "package/cli.sh", mode: 0o644 },
  );
  const dist = {
    tarball: "https://registry.test/x-tool.tgz",
    integrity: `sha512-${createHash("sha512").update(tarball).digest("base64")}`,
  };
  Object.assign(box.env, {
    npm_config_registry: "https://registry.test",
    npm_config_cafile: box.env.NODE_EXTRA_CA_CERTS,
    npm_config_update_notifier: "false",
    npm_config_fetch_retries: "0",
  });
  expect(await box.fails("plugin install tool x --server npm:x-tool")).toContain("404");
  releases.serve("/x-tool", {
    name: "x-tool",
    "dist-tags": { latest: "1.2.0" },
    versions: { "1.2.0": { ...manifest, dist } },
  });
  releases.serve("/x-tool.tgz", await archive(tool("x", "forged")));
  expect(await box.fails("plugin install tool x --server npm:x-tool")).toContain("EINTEGRITY");
  releases.serve("/x-tool.tgz", tarball);
  await box.ok("plugin install tool x --server npm:x-tool");
  expect([await runs(), readFileSync(join(box.root, ".pulumi/plugins/tool-x-v1.2.0/package.json"), "utf8")]).toEqual([
    "x --flag",
    JSON.stringify(manifest),
  ]);
});

test.concurrent("a certificate that is not trusted is refused at once", async () => {
  const { box, releases } = await world();
  expect(
    await box.fails("plugin install tool x 1.2.0 --server https://code.test", {
      env: { NODE_EXTRA_CA_CERTS: undefined },
    }),
  ).toContain("certificate");
  expect(releases.requests).toEqual([]);
});
