import { appendFileSync } from "node:fs";
import { type HrTime, SpanKind } from "@opentelemetry/api";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import { mapValues } from "@purlin/model";

/** Version 2 of Zipkin's format. Times are microseconds. */
export interface ZipkinSpan {
  readonly traceId: string;
  readonly id: string;
  readonly parentId?: string | undefined;
  readonly name: string;
  readonly kind?: string | undefined;
  readonly timestamp: number;
  readonly duration: number;
  readonly localEndpoint?: { readonly serviceName?: string };
  readonly tags?: Readonly<Record<string, string | undefined>>;
}

export const SUCCESS = 0;
export const FAILED = 1;

/** One span on each line. */
export function zipkinFile(path: string): SpanExporter {
  return appendingTo(path, (spans) => spans.map((span) => `${JSON.stringify(toZipkin(span))}\n`).join(""));
}

/** One request on each line, which is OTLP's own format for files. */
export async function otlpFile(path: string): Promise<SpanExporter> {
  const { JsonTraceSerializer } = await import("@opentelemetry/otlp-transformer");
  return appendingTo(path, (spans) => `${Buffer.from(JsonTraceSerializer.serializeRequest(spans) ?? []).toString()}\n`);
}

/** Whole lines, so that several processes can share the file. */
function appendingTo(path: string, linesOf: (spans: ReadableSpan[]) => string): SpanExporter {
  return {
    export(spans, done) {
      try {
        appendFileSync(path, linesOf(spans));
      } catch (error) {
        return done({ code: FAILED, error: error as Error });
      }
      done({ code: SUCCESS });
    },
    shutdown: () => Promise.resolve(),
  };
}

export function toZipkin(span: ReadableSpan): ZipkinSpan {
  const microseconds = ([seconds, nanoseconds]: HrTime): number => Math.round(seconds * 1e6 + nanoseconds / 1e3);
  const { traceId, spanId: id } = span.spanContext();
  return {
    traceId,
    id,
    parentId: span.parentSpanContext?.spanId,
    name: span.name,
    kind: span.kind === SpanKind.INTERNAL ? undefined : SpanKind[span.kind],
    timestamp: microseconds(span.startTime),
    duration: Math.max(microseconds(span.duration), 1),
    localEndpoint: { serviceName: String(span.resource.attributes["service.name"]) },
    tags: { ...mapValues(span.attributes, String), error: span.status.message },
  };
}
