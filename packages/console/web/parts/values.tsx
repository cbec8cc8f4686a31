// Properties, and changes to them.
import { Lock } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { Link } from "wouter";
import type { Entries, FieldChange, ResourceChange, ResourceName, Value } from "../../src/api.js";
import { copiedText, plural, readable, splitDifference } from "../../src/layout/text.js";
import { StackContext, stackPath } from "../context.js";
import { Badge, CopyButton, Empty } from "./basics.js";
import { Limited } from "./lists.js";

const LONGEST_TEXT = 600;
const MOST_LINES = 12;
/** Of the unchanged text around a change within one line. */
const CONTEXT = 40;
const KINDS = { added: ["good", "+"], removed: ["bad", "−"], changed: ["warn", "~"] } as const;

export function ResourceLink({
  resource: { urn, name, type },
  stack,
}: {
  resource: ResourceName;
  stack?: string;
}): ReactNode {
  const here = use(StackContext).name;
  return (
    <span className="resource">
      <Link href={stackPath(stack ?? here, "/resource", { urn })}>{name || '""'}</Link>{" "}
      <span className="type">{type}</span>
    </span>
  );
}

export function ResourceList({ resources }: { resources: readonly ResourceName[] }): ReactNode {
  return (
    <Limited items={resources} first={20}>
      {(shown) => (
        <ul className="rows">
          {shown.map((resource, at) => (
            <li key={at}>
              <ResourceLink resource={resource} />
            </li>
          ))}
        </ul>
      )}
    </Limited>
  );
}

export function LongText({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const start = text.slice(0, LONGEST_TEXT).split("\n", MOST_LINES).join("\n");
  if (start.length >= text.length - 20) return <span className="text">{text}</span>;
  return (
    <span className="text">
      {isWhole ? text : `${start}…`}{" "}
      <button type="button" className="link" onClick={() => setWhole(!isWhole)}>
        {isWhole ? "Show less" : `Show all ${plural(text.length, "character")}`}
      </button>
    </span>
  );
}

export function Properties({
  entries,
  empty = "None.",
  depth = 0,
}: {
  entries: Entries;
  empty?: string;
  depth?: number;
}): ReactNode {
  if (entries.length === 0) return <Empty>{empty}</Empty>;
  return (
    <Limited items={entries} first={100}>
      {(shown) => (
        <ul className="properties">
          {shown.map(([name, value]) => (
            <Property key={name} name={name} value={value} depth={depth} />
          ))}
        </ul>
      )}
    </Limited>
  );
}

function Property({ name, value, depth }: { name: string; value: Value; depth: number }): ReactNode {
  const isObject = typeof value === "object" && value !== null;
  const inner =
    !isObject || "special" in value
      ? []
      : "items" in value
        ? value.items.map((item, at) => [`[${at}]`, item] as const)
        : value.entries;
  const [isOpen, setOpen] = useState(depth < 2 && inner.length <= 12);
  const isSecret = isObject && "special" in value && value.special === "[secret]";
  return (
    <li>
      <div className="property">
        <span className="name">{name}</span>
        <span className="value">
          {inner.length > 0 ? (
            <button type="button" className="link fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
              {plural(inner.length, isObject && "items" in value ? "item" : "field")}
            </button>
          ) : isSecret ? (
            <Badge icon={Lock}>[secret]</Badge>
          ) : typeof value === "string" && value !== "" ? (
            <LongText text={readable(value)} />
          ) : (
            <span className="literal">{value === "" ? '""' : copiedText(value)}</span>
          )}
        </span>
        {!isSecret && <CopyButton label={name} text={() => copiedText(value)} />}
      </div>
      {isOpen && inner.length > 0 && <Properties entries={inner} depth={depth + 1} />}
    </li>
  );
}

export function FieldChanges({ fields }: { fields: readonly FieldChange[] }): ReactNode {
  if (fields.length === 0) return null;
  return (
    <div className="diff">
      <Limited items={fields} first={20}>
        {(shown) =>
          shown.map((field, at) => (
            <div key={at}>
              <div className="path">
                {field.path} {field.remark && <span className="remark">{field.remark}</span>}
              </div>
              <FieldLines {...field} />
            </div>
          ))
        }
      </Limited>
    </div>
  );
}

function FieldLines({ lines, before, after }: FieldChange): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (lines)
    return (
      <Limited items={lines} first={60}>
        {(shown) =>
          shown.map((line, at) => (
            <Line key={at} mark={line.slice(0, 1)}>
              <LongText text={line.slice(1)} />
            </Line>
          ))
        }
      </Limited>
    );
  if (before === undefined || after === undefined)
    return (
      <>
        {before !== undefined && (
          <Line mark="-">
            <LongText text={before} />
          </Line>
        )}
        {after !== undefined && (
          <Line mark="+">
            <LongText text={after} />
          </Line>
        )}
      </>
    );
  const [start, old, next, end] = splitDifference(before, after);
  const isCut = !isWhole && start.length + end.length > 6 * CONTEXT;
  const head = isCut && start.length > CONTEXT ? `…${start.slice(-CONTEXT)}` : start;
  const tail = isCut && end.length > CONTEXT ? `${end.slice(0, CONTEXT)}…` : end;
  return (
    <>
      <Line mark="-">
        {head}
        <mark>
          <LongText text={old} />
        </mark>
        {tail}
      </Line>
      <Line mark="+">
        {head}
        <mark>
          <LongText text={next} />
        </mark>
        {tail}
      </Line>
      {isCut && (
        <Line mark=" ">
          <button type="button" className="link" onClick={() => setWhole(true)}>
            Show the unchanged text
          </button>
        </Line>
      )}
    </>
  );
}

function Line({ mark, children }: { mark: string; children: ReactNode }): ReactNode {
  return (
    <div className={`line ${mark === "+" ? "added" : mark === "-" ? "removed" : ""}`}>
      <span className="mark">{mark}</span>
      <span>{children}</span>
    </div>
  );
}

export function Change({ change }: { change: ResourceChange }): ReactNode {
  const [tone, mark] = KINDS[change.kind];
  return (
    <div className="step">
      <div className="summary">
        <span className="what">
          <Badge tone={tone}>
            {mark} {change.kind}
          </Badge>
        </span>
        <ResourceLink resource={change} />
        {change.role && <Badge>{change.role}</Badge>}
      </div>
      <FieldChanges fields={change.fields} />
      {change.kind === "changed" && change.fields.length === 0 && (
        <p className="cause dim">No value that can be shown has changed. A secret may have.</p>
      )}
    </div>
  );
}

/** A value that is shown once, to be copied. */
export function Shown({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <div className="shown">
      <pre>{text}</pre>
      <CopyButton label={label} text={text} />
    </div>
  );
}
