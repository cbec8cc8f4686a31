import { setTimeout as sleep } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind as Kinds, SpanStatusCode, trace, TraceFlags } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
} from "@opentelemetry/sdk-trace-base";
import { describeNetworkFailure } from "@purlin/http";
import { PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { grpcCollector, otlpCollector, zipkinCollector } from "./collectors.js";
import { otlpFile, zipkinFile } from "./files.js";

export type SpanKind = "INTERNAL" | "CLIENT" | "SERVER";

export type Attributes = Readonly<Record<string, string>>;

export interface Tracer {
  start(
    name: string,
    kind: SpanKind,
    subject: string | undefined,
    parent: string | undefined,
    attributes?: Attributes,
  ): { traceparent: string; end(failure?: string): void };
  /** Fails if spans were lost. */
  close(): Promise<void>;
}

/** How long the end of a process waits for a collector that does not answer. */
const SHUTDOWN_TIMEOUT_MS = 2000;
const MAX_QUEUED_SPANS = 200_000;
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-/;

/** `target` is `file:PATH`, `zipkin+URL`, `otlp+URL` or `grpc+URL`. Nothing here is registered globally. */
export async function openTracer(target: string, service: string, env: Environment): Promise<Tracer> {
  const exporter = await exporterFor(target, env);
  let loss: Error | undefined;
  const watched: SpanExporter = {
    export: (spans, done) => exporter.export(spans, (result) => ((loss ??= result.error), done(result))),
    shutdown: () => exporter.shutdown(),
  };
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": service }),
    sampler: new AlwaysOnSampler(),
    spanProcessors: [new BatchSpanProcessor(watched, { maxQueueSize: MAX_QUEUED_SPANS, scheduledDelayMillis: 500 })],
  });
  const tracer = provider.getTracer("purlin");
  // The SDK's own start times are whole milliseconds, which is longer than many calls.
  const now = (): number => performance.timeOrigin + performance.now();
  return {
    start(name, kind, subject, parent, attributes) {
      const [, traceId, spanId] = TRACEPARENT.exec(parent ?? "") ?? [];
      const context =
        traceId && spanId
          ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: TraceFlags.SAMPLED })
          : ROOT_CONTEXT;
      const span = tracer.startSpan(
        name,
        { kind: Kinds[kind], attributes: { ...(subject && { subject }), ...attributes }, startTime: now() },
        context,
      );
      return {
        traceparent: `00-${span.spanContext().traceId}-${span.spanContext().spanId}-01`,
        end: (failure) =>
          (failure ? span.setStatus({ code: SpanStatusCode.ERROR, message: failure }) : span).end(now()),
      };
    },
    async close() {
      const late = sleep(SHUTDOWN_TIMEOUT_MS, new Error("the collector does not answer"), { ref: false });
      const failure = (await Promise.race([provider.shutdown().catch((error: Error) => error), late])) ?? loss;
      const known = describeNetworkFailure(failure, { env }, target.replace(/^\w+\+/, ""));
      if (failure) throw known ? new Error(`the collector cannot be reached: ${known.reason}. ${known.hint}`) : failure;
    },
  };
}

async function exporterFor(target: string, env: Environment): Promise<SpanExporter> {
  const [, protocol, url = ""] = /^(file:|\w+\+)(.+)$/.exec(target) ?? [];
  switch (protocol) {
    case "file:":
      return zipkinFile(url);
    case "zipkin+":
      return zipkinCollector(url, env);
    case "otlp+":
      if (url.startsWith("file:")) return otlpFile(url.slice("file:".length));
      return otlpCollector(url, env);
    case "grpc+":
      return grpcCollector(url, env);
    default:
      throw new PurlinError("USAGE", "PURLIN_TRACING has to be file:PATH, zipkin+URL, otlp+URL or grpc+URL");
  }
}
