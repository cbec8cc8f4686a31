import type { Json, JsonObject } from "@purlin/model";
import { knownVersion, sourceInfo } from "@purlin/plugin-host";
import { ignoreUnimplemented } from "@purlin/protocol";
import { editFile } from "@purlin/workspace";
import type { Plugins } from "../session/host.js";
import type { Template } from "./source.js";

export interface Question {
  readonly text: string;
  /** The answer when there is nobody to ask. */
  readonly fallback: string | undefined;
  readonly choices?: readonly string[] | undefined;
  readonly secret?: boolean | undefined;
}

export type Ask = (question: Question) => Promise<string | undefined>;

interface Setup {
  readonly file: string;
  readonly directory: string;
  readonly name: string;
  readonly given: JsonObject;
  readonly ask: Ask;
  /** Whether a published host that is missing is fetched. If not, the options are only those that were given. */
  readonly fetchesHost?: boolean | undefined;
}

/** Has the language host ask for the options that are missing, and then fit the files in `directory` to them. */
export async function settleRuntime(
  { host, call }: Plugins,
  { runtime, runtimeOptions }: Template,
  { file, directory, name, given, ask, fetchesHost }: Setup,
): Promise<void> {
  if (!runtime) return;
  const options: Record<string, Json> = { ...runtimeOptions, ...given };
  const record = async (): Promise<void> => {
    if (Object.keys(options).length > 0) await editFile(file, [[["runtime"], { name: runtime, options }]]);
  };
  const request = { kind: "language", name: runtime } as const;
  if (fetchesHost) await host.acquire(request, call, true);
  else if (knownVersion(request) && !(await host.find(request))) return record();
  const info = sourceInfo(directory, options);
  const { client, stop } = await host.languageHost(runtime, info, call);
  try {
    for (;;) {
      const { prompts = [] } = (await client.runtimeOptionsPrompts({ info }).catch(ignoreUnimplemented)) ?? {};
      const prompt = prompts.find(({ key }) => !(key in options));
      if (!prompt) break;
      const choices = prompt.choices.map(({ stringValue }) => stringValue);
      options[prompt.key] =
        (await ask({
          text: prompt.description,
          fallback: prompt.default?.stringValue,
          choices: choices.length > 1 ? choices : undefined,
        })) ?? "";
    }
    await record();
    await client.template({ info, projectName: name }).catch(ignoreUnimplemented);
  } finally {
    await stop();
  }
}
