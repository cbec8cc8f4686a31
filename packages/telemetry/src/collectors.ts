// Exporters that send spans over the network.
import { readFile } from "node:fs/promises";
import type { ChannelCredentials } from "@grpc/grpc-js";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { type NetworkSettings, proxyFor, trustedCertificates, withProcessVariables } from "@purlin/http";
import type { Environment } from "@purlin/plugin-kit";
import { FAILED, SUCCESS, toZipkin } from "./files.js";

const TIMEOUT_MS = 10_000;

/** OpenTelemetry's exporter for Zipkin takes no agent, and the protocol is one POST. */
export async function zipkinCollector(url: string, env: Environment): Promise<SpanExporter> {
  const { createDispatcher, request } = await import("@purlin/http/dispatcher");
  const dispatcher = createDispatcher({ env }, { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
  async function post(body: string): Promise<void> {
    const { username, password } = new URL(url);
    const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
    const headers = { "content-type": "application/json", ...(username && { authorization: `Basic ${login}` }) };
    const response = await request(url, { method: "POST", headers, body, dispatcher });
    await response.body.dump();
    if (response.statusCode >= 300) throw new Error(`the collector answered ${response.statusCode}`);
  }
  return {
    export: (spans, done) =>
      void post(JSON.stringify(spans.map(toZipkin))).then(
        () => done({ code: SUCCESS }),
        (error: Error) => done({ code: FAILED, error }),
      ),
    shutdown: () => dispatcher.close(),
  };
}

export async function otlpCollector(url: string, env: Environment): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-http");
  const { createAgent } = await import("@purlin/http/agent");
  const agent = createAgent(await otlpNetwork(env));
  return new OTLPTraceExporter({ url, httpAgentOptions: () => agent });
}

export async function grpcCollector(url: string, env: Environment): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-grpc");
  const exporter = new OTLPTraceExporter({
    url,
    credentials: url.startsWith("https:") ? await grpcCredentials(await otlpNetwork(env)) : undefined,
  });
  // grpc-js has its own rules for choosing a proxy, and reads these variables when the first export opens the channel.
  // As in Go, gRPC takes the proxy for https even where it is not encrypted.
  const grpc_proxy = proxyFor(url.replace(/^(https?:\/\/)?/, "https://"), env)?.href;
  const unset = { https_proxy: undefined, http_proxy: undefined, no_proxy: undefined, no_grpc_proxy: undefined };
  return {
    export: (spans, done) => withProcessVariables({ ...unset, grpc_proxy }, () => exporter.export(spans, done)),
    shutdown: () => exporter.shutdown(),
  };
}

async function grpcCredentials(network: NetworkSettings): Promise<ChannelCredentials> {
  const { ChannelCredentials } = await import("@grpc/grpc-js");
  const { cert, key } = network.clientCertificate ?? {};
  const bytes = (text: string | undefined): Buffer | null => (text ? Buffer.from(text) : null);
  return ChannelCredentials.createSsl(bytes(trustedCertificates(network).join("\n")), bytes(key), bytes(cert));
}

/** The exporters stop reading their variables for certificates once they are given an agent or credentials. */
async function otlpNetwork(env: Environment): Promise<NetworkSettings> {
  const setting = (name: string): string | undefined =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`];
  const [cert, key] = [setting("CLIENT_CERTIFICATE"), setting("CLIENT_KEY")];
  return {
    env,
    authorities: { setting: "OTEL_EXPORTER_OTLP_CERTIFICATE", path: setting("CERTIFICATE") },
    clientCertificate:
      cert && key ? { cert: await readFile(cert, "utf8"), key: await readFile(key, "utf8") } : undefined,
  };
}
