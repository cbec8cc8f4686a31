import { join } from "node:path";
import { createClient, createNetwork } from "@purlin/protocol";
import { ServerDefinition } from "@purlin/protocol/purlin/v1/server";
import { component } from "../src/component.js";
import { folder } from "./support/harness.js";

test("the service starts and stops a server, and maintains its database", async () => {
  const network = createNetwork();
  const { services } = await component({ cwd: folder, env: {}, args: [], network, output: () => undefined });
  const server = createClient(ServerDefinition, network.connect((await network.listen(services, "memory")).address));
  const storage = { data: "served" };
  await expect(server.createToken({ storage, user: "admin" })).rejects.toMatchObject({ code: "FILE_UNREADABLE" });

  const { url, firstToken } = await server.start({ storage, port: 0 });
  await expect(server.start({ storage, port: 0 })).rejects.toMatchObject({ code: "INVALID_REQUEST" });
  const statusFor = async (token: string) =>
    (await fetch(`${url}/api/user`, { headers: { authorization: `token ${token}` } })).status;
  const { token } = await server.createToken({ storage, user: "admin" });
  expect([await statusFor(firstToken), await statusFor(token), await statusFor("wrong")]).toEqual([200, 200, 401]);

  const signedIn = await fetch(`${url}/sign-in`, { method: "POST", body: `token=${token}`, redirect: "manual" });
  const [session, ...attributes] = signedIn.headers.get("set-cookie")!.split("; ");
  expect(attributes.sort()).toEqual(["HttpOnly", "Max-Age=43200", "Path=/", "SameSite=Lax"]);
  expect((await fetch(url, { headers: { cookie: `other=%zz; ${session}` } })).status).toBe(200);

  expect(await server.rotateKey(storage)).toEqual({ stacks: 0, keyFile: join(folder, "served/master.key") });
  const { rows } = await server.backUp({ storage, file: "served.gz" });
  expect(await server.restore({ storage: { data: "copy" }, file: "served.gz" })).toEqual({ rows });
  await server.stop({});
  await expect(statusFor(token)).rejects.toThrow();
});
