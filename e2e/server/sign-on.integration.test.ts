// Sign-on in Chromium against a real OpenID Connect provider: the console, `purlin login` and `pulumi login`.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import Provider from "oidc-provider";
import { type Browser, chromium, type Page } from "playwright-core";
import { PEER } from "../support/peer.js";
import { listen } from "../support/proxies.js";
import { eventually, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { inTerminal, type Session } from "../support/terminal.js";
import { newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

const GROUPS: Record<string, string[]> = { alice: ["engineers"], bob: ["engineers"], mallory: ["sales"] };
const SECRET = "a secret: with + and %";

let url: string;
let browser: Browser;
const sessions: Session[] = [];
let provider: Awaited<ReturnType<typeof listen>>;

beforeAll(async () => {
  const [http, free] = [createServer(), await listen(createServer())];
  provider = await listen(http);
  free.close();
  url = `http://127.0.0.1:${free.port}`;
  // Under another name than the server's, so that the way back is from another site.
  const issuer = `http://localhost:${provider.port}`;
  const oidc = new Provider(issuer, {
    clients: [{ client_id: "purlin", client_secret: SECRET, redirect_uris: [`${url}/sign-on/callback`] }],
    claims: { profile: ["preferred_username"], groups: ["groups"] },
    pkce: { required: () => true },
    findAccount: (_: unknown, id: string) => ({
      accountId: id,
      claims: () => ({ sub: id, preferred_username: id, groups: GROUPS[id] }),
    }),
  });
  http.on("request", oidc.callback());
  const flags = `--port ${free.port} --public-url ${url} --sign-on-issuer ${issuer} --sign-on-client-id purlin`;
  await serve(["--data", newFolder(), ...flags.split(" ")], { PURLIN_SERVER_SIGN_ON_SECRET: SECRET });
  const admin = sandboxOn(url);
  await admin.ok("admin org add acme");
  await admin.ok("stack init acme/shop");
  await admin.ok("admin team add platform --org acme --group engineers");
  await admin.ok("admin role set --team platform view --org acme");
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
});
// A login that was left waiting would keep this process alive.
afterAll(() => Promise.all(sessions.map((session) => (session.type("\x03"), session.exited))));
afterAll(() => browser.close());
afterAll(() => provider.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

async function signOn(address: string, name: string): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  // The provider's own pages link to a font.
  await page.route(
    ({ hostname }) => hostname !== "localhost" && hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  await page.goto(address);
  await page.locator('a[href^="/sign-on"]').click();
  await page.locator("[name=login]").fill(name);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  return page;
}

test("a member of a team's group signs on to the console, and somebody else is told why not", async () => {
  const page = await signOn(url, "alice");
  await page.getByRole("link", { name: /shop/ }).first().waitFor();
  await (await signOn(url, "mallory")).getByText("none of your groups (sales)").first().waitFor();
});

/** Its browser only writes down the address. */
function withoutLogin(): Sandbox {
  const box = sandboxOn(url, { PULUMI_ACCESS_TOKEN: undefined });
  const opener = join(box.root, "bin/xdg-open");
  box.write(opener, `#!/bin/sh\nprintf %s "$1" > "$HOME/opening" && mv "$HOME/opening" "$HOME/opened"\n`, 0o755);
  Object.assign(box.env, { BROWSER: opener, PATH: join(box.root, "bin") + delimiter + box.env.PATH });
  return box;
}

test.each(["purlin", "pulumi"])("%s login goes through the browser", async (tool) => {
  const box = withoutLogin();
  // Pulumi offers the browser only if it knows where the console is.
  if (tool === "pulumi") [box.tool, box.env.PULUMI_CONSOLE_DOMAIN] = [PEER, new URL(url).host];
  const session = inTerminal(box, `login ${url}`);
  sessions.push(session);
  await session.until(/browser/);
  await session.until(/: *$/);
  session.type("\r");
  await eventually(() => existsSync(join(box.root, "opened")), "the browser is opened");
  const page = await signOn(box.read("../opened"), "bob");
  await page.getByRole("button", { name: "Log in" }).click();
  await page.getByText("You are logged in").waitFor();
  expect(await session.exited).toBe(0);
  expect(JSON.parse((await box.ok("whoami --json")).stdout)).toMatchObject({
    user: "bob",
    organizations: ["acme", "bob"],
  });
  expect((await box.ok("stack ls --all")).stdout).toContain("shop");
});
