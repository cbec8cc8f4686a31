// Turns the flags for logs, traces and profiles into the variables that all of Purlin's processes read.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { Basics } from "../command.js";
import { writeUserFile } from "../files.js";
import { usageError } from "../syntax/usage-error.js";

/** The file that processes add their spans to, and the one that the user has asked for. */
interface TraceFile {
  readonly spool: string;
  readonly path: string;
}

export async function withDiagnosis<T>(basics: Basics, work: (env: Environment) => Promise<T>): Promise<T> {
  const { terminal, globals } = basics;
  const { target, file } = traceSettings(basics);
  const env = { ...basics.env, ...logSettings(basics), ...(target && { PURLIN_TRACING: target }) };
  const endProfile = globals.profiling ? await startProfile(basics, globals.profiling) : undefined;
  try {
    return await work(env);
  } finally {
    // A failure to write the profile or the trace must not change the exit code.
    const warn = (error: unknown): void => terminal.warn(messageOf(error));
    await endProfile?.().catch(warn);
    if (file) await gatherSpans(basics, file).catch(warn);
  }
}

function logSettings({ globals: { verbose = 0, logtostderr, logflow }, terminal }: Basics): Environment {
  // As in Pulumi, --logtostderr or --logflow without -v logs at the level of messages.
  const level = verbose || (logtostderr || logflow ? 3 : 0);
  if (level === 0) return {};
  const file = logtostderr ? "" : join(mkdtempSync(join(tmpdir(), "purlin-log-")), "purlin.log");
  if (file) {
    writeFileSync(file, "", { mode: 0o600 });
    terminal.note(`The log is ${file}`);
  }
  return { PURLIN_LOG_LEVEL: String(level), PURLIN_LOG_FILE: file, ...(logflow && { PURLIN_LOG_FLOW: "1" }) };
}

function traceSettings({ globals: { tracing, otelTraces }, cwd }: Basics): { target?: string; file?: TraceFile } {
  if (tracing && otelTraces) throw usageError("--tracing and --otel-traces cannot be used together");
  const given = tracing || otelTraces;
  if (!given) return {};
  if (given.startsWith("file:")) {
    const path = resolve(cwd, given.replace(/^file:(\/\/)?/, ""));
    try {
      writeFileSync(path, "");
    } catch (error) {
      throw new PurlinError("FILE_UNWRITABLE", `the trace cannot be written: ${messageOf(error)}`);
    }
    if (otelTraces) return { target: `otlp+file:${path}` };
    const spool = join(mkdtempSync(join(tmpdir(), "purlin-trace-")), "spans");
    writeFileSync(spool, "");
    return { target: `file:${spool}`, file: { spool, path } };
  }
  const [, scheme = "", host, path] = /^(\w+):\/\/([^/]+)(\/.+)?\/?$/.exec(given) ?? [];
  const web = scheme === "https" || scheme === "grpcs" ? "https" : "http";
  if (!URL.canParse(`${web}://${host}`)) throw usageError("the address of the trace's collector is not a URL");
  if (tracing && /^(zipkin|https?)$/.test(scheme))
    return { target: `zipkin+${web}://${host}${path ?? "/api/v2/spans"}` };
  if (otelTraces && /^https?$/.test(scheme)) return { target: `otlp+${web}://${host}${path ?? "/v1/traces"}` };
  if (otelTraces && /^grpcs?$/.test(scheme)) return { target: `grpc+${web}://${host}` };
  throw usageError(
    tracing
      ? "--tracing takes file:PATH, zipkin://HOST:PORT or a URL"
      : "--otel-traces takes grpc://, grpcs://, http://, https:// or file://",
  );
}

async function gatherSpans(basics: Basics, { spool, path }: TraceFile): Promise<void> {
  // A process that was killed may have left half a line.
  const spans = readFileSync(spool, "utf8")
    .split("\n")
    .filter((line) => line.endsWith("}}") && line.lastIndexOf('{"traceId"') === 0);
  rmSync(dirname(spool), { recursive: true });
  await writeUserFile(basics, path, `[\n${spans.join(",\n")}\n]\n`, { mayHoldSecrets: false });
}

async function startProfile(basics: Basics, name: string): Promise<() => Promise<void>> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.start");
  return async () => {
    const { profile } = await session.post("Profiler.stop");
    await writeUserFile(basics, `${name}.${process.pid}.cpuprofile`, JSON.stringify(profile), {
      mayHoldSecrets: false,
    });
  };
}
