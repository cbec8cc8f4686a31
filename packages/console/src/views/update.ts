// The views of one update.
import { type EngineEvent, type JsonObject, MASKED_SECRET } from "@purlin/model";
import type { Message, Page, ResourceName, Step, UpdateDetails } from "../api.js";
import { matcher } from "../layout/matching.js";
import { Mask, nameOf, toEntries } from "./masking.js";
import { messageIn, type MessageNote, type Note, type SummaryNote } from "./notes.js";
import { pageOf } from "./paging.js";
import type { Query, RecordedUpdate, StackSource } from "./source.js";
import type { States } from "./states.js";
import { rowsOf, secondsOf, showsValues, toStep } from "./steps.js";

const ERRORS_AT_THE_TOP = 5;
const MESSAGES_IN_A_PAGE = 200;

export async function describeUpdate(update: RecordedUpdate): Promise<UpdateDetails> {
  const { facts, config, origin, before, after, updateId } = update;
  const notes = (await update.events?.notes()) ?? [];
  const steps = { running: 0, done: 0, failed: 0, "no outcome": 0 };
  for (const { status } of rowsOf(notes, facts.result === "running")) steps[status]++;
  const messages = messagesIn(notes);
  const errors = messages.filter(isError);
  const leftovers = new Map<string, ResourceName[]>();
  for (const [title, urn] of summaryIn(notes)?.leftovers ?? [])
    (leftovers.get(title) ?? leftovers.set(title, []).get(title))?.push(nameOf(urn));
  return {
    ...facts,
    updateId,
    config: toEntries(Object.fromEntries(config.map(({ key, text }) => [key, text ?? MASKED_SECRET]))),
    origin: toEntries(origin),
    hasEvents: notes.length > 0,
    hasStates: before !== undefined && after !== undefined,
    isWithheld: notes.some((note) => note.isWithheld),
    isPreview: isPreview(update, notes),
    steps,
    messageCount: messages.length,
    errorCount: errors.length,
    errors: await toMessages(update, errors.slice(0, ERRORS_AT_THE_TOP)),
    leftovers: [...leftovers].map(([title, resources]) => ({ title, resources })),
  };
}

export async function listSteps(
  stack: StackSource,
  states: States,
  update: RecordedUpdate,
  query: Query,
): Promise<Page<Step>> {
  const notes = (await update.events?.notes()) ?? [];
  const matches = matcher(query.find);
  const rows = rowsOf(notes, update.facts.result === "running").filter(({ urn, op }) => matches(urn, op));
  if (query.sort === "slowest") rows.sort((a, b) => (secondsOf(b) ?? -1) - (secondsOf(a) ?? -1));
  const page = pageOf(rows, query);
  const events = await eventsOf(update, page.items);
  const preview = isPreview(update, notes);
  let mask: Mask | undefined;
  if (page.items.some((row) => showsValues(row, preview))) {
    // Only a state says which IDs are secret.
    const handles = [update.before, update.after ?? (await stack.current())].filter((handle) => handle !== undefined);
    const read = handles.map(async (handle) =>
      (await handle.mayHaveSecretIds?.()) === false ? {} : states.read(handle),
    );
    mask = new Mask(...(await Promise.all(read)));
  }
  return { ...page, items: page.items.map((row) => toStep(row, events.get(row.sequence), preview, mask)) };
}

export async function listMessages(update: RecordedUpdate, query: Query): Promise<Page<Message>> {
  const matches = matcher(query.find);
  const all = messagesIn((await update.events?.notes()) ?? []);
  const wanted = all.filter((note) => (query.only !== "errors" || isError(note)) && matches(note.message, note.urn));
  const page = pageOf(wanted, query, MESSAGES_IN_A_PAGE);
  return { ...page, items: await toMessages(update, page.items) };
}

async function toMessages(update: RecordedUpdate, notes: readonly MessageNote[]): Promise<Message[]> {
  const whole = await eventsOf(
    update,
    notes.filter(({ isCut }) => isCut),
  );
  return notes.map(({ sequence, severity, message, urn, isCut }) => ({
    sequence,
    severity,
    text: (isCut && messageIn((whole.get(sequence) ?? {}) as JsonObject)) || message,
    resource: urn ? nameOf(urn) : undefined,
  }));
}

async function eventsOf(
  { events }: RecordedUpdate,
  wanted: readonly { readonly sequence: number }[],
): Promise<Map<number, EngineEvent>> {
  const read = wanted.length > 0 ? await events?.read(wanted.map(({ sequence }) => sequence)) : undefined;
  return new Map(read?.map((event) => [event.sequence, event]));
}

function messagesIn(notes: readonly Note[]): MessageNote[] {
  return notes.filter((note) => "message" in note);
}

function summaryIn(notes: readonly Note[]): SummaryNote | undefined {
  return notes.findLast((note) => "leftovers" in note);
}

function isPreview({ facts }: RecordedUpdate, notes: readonly Note[]): boolean {
  return facts.kind === "preview" || summaryIn(notes)?.isPreview === true;
}

function isError({ severity }: MessageNote): boolean {
  return severity === "error" || severity === "mandatory";
}
