import { createSecureServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import { CA_FILE, CERTIFICATE, listen, serveTls, startProxy } from "../../http/test/support/network.js";
import { openTelemetry } from "../src/index.js";

async function trace(env: Record<string, string>): Promise<void> {
  const telemetry = (await openTelemetry(env, "cli"))!;
  await telemetry.span("the-work", undefined, async () => undefined);
  await telemetry.close();
}

describe.each(["zipkin", "otlp"])("%s", (kind) => {
  const PURLIN_TRACING = `${kind}+https://traces.corp.invalid/spans`;

  test("reaches its collector through the proxy, under a private authority", async () => {
    let received = "";
    const port = await serveTls(async (request, response) => {
      received += await buffer(request);
      response.end();
    });
    await trace({ PURLIN_TRACING, HTTPS_PROXY: (await startProxy(port)).url, SSL_CERT_FILE: CA_FILE });
    expect(received).toContain('"name":"the-work"');
  });

  test("says why spans were lost", async () => {
    const HTTPS_PROXY = (await startProxy(0, { status: 407 })).url;
    await expect(trace({ PURLIN_TRACING, HTTPS_PROXY })).rejects.toThrow(/the proxy answered 407.*password/);
  });
});

test("gRPC reaches its collector through the proxy, under the exporter's own authority", async () => {
  let received = "";
  const server = createSecureServer(CERTIFICATE, async (request, response) => {
    received += await buffer(request);
    response.setHeader("content-type", "application/grpc");
    response.addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(5));
  });
  const proxy = await startProxy(await listen(server));
  await trace({
    PURLIN_TRACING: "grpc+https://traces.corp.invalid:4317",
    HTTPS_PROXY: proxy.url.replace("localhost", "127.0.0.1"),
    OTEL_EXPORTER_OTLP_CERTIFICATE: CA_FILE,
  });
  expect(proxy.seen).toEqual(["CONNECT traces.corp.invalid:4317"]);
  expect(received).toContain("the-work");
  expect(process.env.grpc_proxy).toBeUndefined();
});
