import { createClient, createNetwork } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { type Language, languageHost } from "../src/index.js";

test("Cancel ends a plugin that is running, whose output has been streamed", async () => {
  const network = createNetwork();
  const language = {
    pluginCommand: async ({ env }) => ({
      label: "sh",
      command: "/bin/sh",
      args: ["-c", "echo $WORD; exec /bin/sleep 600"],
      cwd: "/",
      env,
    }),
  } as Language;
  const { services } = await languageHost(() => language)({
    network,
    env: {},
    cwd: "/",
    args: [],
    output: () => undefined,
  });
  const client = createClient(
    LanguageRuntimeDefinition,
    network.connect((await network.listen(services, "memory")).address),
  );
  const seen: string[] = [];
  for await (const { output } of client.runPlugin({ env: ["WORD=a=b"] })) {
    seen.push(output?.$case === "exitcode" ? `exit ${output.value}` : Buffer.from(output?.value ?? []).toString());
    await client.cancel({});
  }
  expect(seen).toEqual(["a=b\n", "exit 130"]);
});
