// Connects to Kubernetes through its official client, which is loaded only here.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { BatchV1Api, ConfigurationOptions, CoreV1Api, V1PodTemplateSpec } from "@kubernetes/client-node";
import { isJsonObject, messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { readText } from "@purlin/workspace";

export interface Cluster {
  readonly batch: BatchV1Api;
  readonly core: CoreV1Api;
  readonly namespace: string;
  /** The options that send a body as it is. The client would drop a field that it does not know, misspelt or new. */
  readonly verbatim: (body: object) => ConfigurationOptions;
}

const CALL_TIMEOUT_MS = 30_000;

function loadClient(): Promise<typeof import("@kubernetes/client-node")> {
  assertPeersInstalled(import.meta.url, ["@kubernetes/client-node"], "A runner with --kubernetes");
  return import("@kubernetes/client-node");
}

/** Looks where kubectl does, but does not fall back to an address on this machine. */
export async function connect(env: Environment, namespace: string | undefined): Promise<Cluster> {
  const { KubeConfig, BatchV1Api, CoreV1Api, Observable } = await loadClient();
  const config = new KubeConfig();
  const files = (env.KUBECONFIG || join(env.HOME ?? "/", ".kube", "config")).split(delimiter).filter(existsSync);
  for (const file of files) {
    const part = new KubeConfig();
    try {
      part.loadFromFile(file);
      config.mergeConfig(part, Boolean(config.currentContext));
    } catch {
      // The parser's message may quote a credential.
      throw new PurlinError("FILE_INVALID", `${file} is not a valid kubeconfig`, {
        hint: "`kubectl config view` says what is wrong with it.",
      });
    }
  }
  if (files.length === 0 && !env.KUBECONFIG && env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  if (!config.getCurrentCluster()) {
    throw new PurlinError("FILE_UNREADABLE", "no kubeconfig names a current cluster", {
      hint: "Set KUBECONFIG, or run the runner in a Pod that has a service account.",
    });
  }
  return {
    batch: config.makeApiClient(BatchV1Api),
    core: config.makeApiClient(CoreV1Api),
    namespace: namespace ?? config.getContextObject(config.currentContext)?.namespace ?? "default",
    verbatim: (body) => ({
      middlewareMergeStrategy: "append",
      middleware: [
        {
          pre(request) {
            request.setBody(JSON.stringify(body));
            return new Observable(Promise.resolve(request));
          },
          post: (response) => new Observable(Promise.resolve(response)),
        },
      ],
    }),
  };
}

/** Reads a Pod's manifest, of which the labels, the annotations and the spec are used. */
export async function readPodTemplate(path: string): Promise<V1PodTemplateSpec> {
  const [{ loadYaml }, file] = await Promise.all([loadClient(), readText(path)]);
  if (!file) throw new PurlinError("FILE_UNREADABLE", `${path} does not exist`);
  try {
    const template = loadYaml<V1PodTemplateSpec>(file.text);
    if (!isJsonObject(template.spec) || !Array.isArray(template.spec.containers ?? []))
      throw new Error("it needs a `spec`, in which `containers` is a list");
    return template;
  } catch (error) {
    throw new PurlinError("FILE_INVALID", `${path} is not a Pod's manifest: ${messageOf(error).split("\n")[0]}`);
  }
}

/** Waits for a call of the client, which has no timeout of its own, and gives its failure a short message. */
export async function answerOf<T>(call: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("it does not answer")), CALL_TIMEOUT_MS);
  });
  try {
    return await Promise.race([call, timeout]);
  } catch (error) {
    const code = (error as { code?: unknown }).code === 404 ? "RESOURCE_NOT_FOUND" : "TOOL_FAILED";
    throw new PurlinError(code, `Kubernetes: ${causeOf(error)}`, {
      hint: "Check the cluster's address, the namespace, the Pod template and the runner's permissions.",
    });
  } finally {
    clearTimeout(timer);
  }
}

function causeOf(error: unknown): string {
  try {
    return messageOf(JSON.parse((error as { body: string }).body));
  } catch {
    return messageOf(error).split("\n")[0] ?? "";
  }
}
