// What plugins get from a deployment: the addresses of services, and the user's login.
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { PackageResolverDefinition } from "@purlin/protocol/pulumi/plugin";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { purlin, withStack } from "./project.js";

const SCHEMA = {
  name: "shop",
  version: "2.0.0",
  parameterization: { baseProvider: { name: "any", version: "1.2.3" }, parameter: btoa("for a shop") },
};

test("a provider and a language host can look up mappings and packages", async () => {
  const { project, stack } = await withStack();
  const network = createNetwork();
  const handshakes = [];
  const provider = await network.listen(
    [
      implement(ResourceProviderDefinition, {
        handshake: (request) => (handshakes.push(request), {}),
        configure: () => ({}),
        check: ({ news }) => ({ inputs: news }),
        create: () => ({}),
        parameterize: () => SCHEMA,
        getSchema: () => ({ schema: JSON.stringify(SCHEMA) }),
        getMapping: ({ key }) => ({ provider: "any", data: Buffer.from(`from ${key}`) }),
      }),
    ],
    "loopback",
  );
  const script = `#!/bin/sh\necho ${provider.address.split(":").at(-1)}\nexec sleep 60\n`;
  project.write("../home/plugins/resource-any-v1.2.3/pulumi-resource-any", script, 0o755);
  const answers = [];
  project.program = async (declare, { mapperTarget }) => {
    await declare("a", {}, { type: "any:index:Thing" });
    expect(handshakes[0].mapperTarget).toBe(mapperTarget);
    const channels = [mapperTarget, handshakes[0].resolverTarget].map((address) => network.connect(address));
    const resolver = createClient(PackageResolverDefinition, channels[1]);
    answers.push(
      String((await createClient(MapperDefinition, channels[0]).getMapping({ provider: "any" })).data),
      await resolver.resolvePackage({ source: "any", version: "1.2.3", parameters: ["shop"] }),
      await resolver.resolvePackage({ source: "absent" }).catch(String),
    );
    for (const channel of channels) channel.close();
  };
  await purlin.preview(stack).finally(() => provider.close());
  expect(answers).toMatchObject([
    "from terraform",
    { name: "any", version: "1.2.3", parameterization: { name: "shop", version: "2.0.0" } },
    expect.stringContaining('no resource plugin "absent"'),
  ]);
  expect(Buffer.from(answers[1].parameterization.value).toString()).toBe("for a shop");
});

test("plugins get the token of the current server alone", async () => {
  const { project } = await withStack();
  const [current, other] = ["http://127.0.0.1:1", "http://127.0.0.1:2"];
  const accounts = { [current]: { accessToken: "stored" }, [other]: { accessToken: "another" } };
  project.write("../home/credentials.json", JSON.stringify({ current, accounts }));
  const variables = async (env: Record<string, string>) => (await project.open(env)).loginVariables();
  expect(await variables({})).toEqual({});
  expect(await variables({ PULUMI_BACKEND_URL: "" })).toEqual({ PULUMI_API: current, PULUMI_ACCESS_TOKEN: "stored" });
  expect(await variables({ PULUMI_BACKEND_URL: other, PULUMI_ACCESS_TOKEN: "given" })).toEqual({
    PULUMI_API: other,
    PULUMI_ACCESS_TOKEN: "given",
  });
  expect(await variables({ PULUMI_BACKEND_URL: "http://127.0.0.1:3" })).toEqual({});
});
