// The operations on environments. A stack with no environment needs none of their code, so they load on first use.
import type {
  getEnvironment as GetEnvironment,
  listEnvironments as ListEnvironments,
  openEnvironment as OpenEnvironment,
  withEnvironment as WithEnvironment,
} from "./environments/reading.js";
import type {
  cloneEnvironment as CloneEnvironment,
  createEnvironment as CreateEnvironment,
  encryptEnvironment as EncryptEnvironment,
  readEnvironment as ReadEnvironment,
  removeEnvironment as RemoveEnvironment,
  setEnvironmentValue as SetEnvironmentValue,
} from "./environments/writing.js";
import type {
  getEnvironmentTags as GetEnvironmentTags,
  listRevisions as ListRevisions,
  listRevisionTags as ListRevisionTags,
  removeRevisionTag as RemoveRevisionTag,
  renameEnvironmentTag as RenameEnvironmentTag,
  retractRevision as RetractRevision,
  rollBackEnvironment as RollBackEnvironment,
  setEnvironmentTag as SetEnvironmentTag,
  tagRevision as TagRevision,
} from "./environments/history.js";
import type {
  addEnvironmentRecipients as AddEnvironmentRecipients,
  listEnvironmentRecipients as ListEnvironmentRecipients,
  removeEnvironmentRecipients as RemoveEnvironmentRecipients,
} from "./environments/recipients.js";
import type {
  addStackEnvironments as AddStackEnvironments,
  listStackEnvironments as ListStackEnvironments,
  moveConfigToEnvironment as MoveConfigToEnvironment,
  removeStackEnvironment as RemoveStackEnvironment,
} from "./config/imports.js";

export type { ImportsOptions } from "./config/imports.js";
export type { Revision, RevisionTag } from "./environments/history.js";
export type { EnvironmentSummary, OpenedEnvironment, OpenOptions } from "./environments/reading.js";
export type { EnvironmentFormat, EnvironmentView } from "./environments/view.js";
export type { CreateOptions, EncryptOptions, EnvironmentDefinition } from "./environments/writing.js";

const reading = (): Promise<typeof import("./environments/reading.js")> => import("./environments/reading.js");
const writing = (): Promise<typeof import("./environments/writing.js")> => import("./environments/writing.js");
const history = (): Promise<typeof import("./environments/history.js")> => import("./environments/history.js");
const recipients = (): Promise<typeof import("./environments/recipients.js")> => import("./environments/recipients.js");
const imports = (): Promise<typeof import("./config/imports.js")> => import("./config/imports.js");

export const getEnvironment: typeof GetEnvironment = async (...args) => (await reading()).getEnvironment(...args);
export const listEnvironments: typeof ListEnvironments = async (...args) => (await reading()).listEnvironments(...args);
export const openEnvironment: typeof OpenEnvironment = async (...args) => (await reading()).openEnvironment(...args);
export const withEnvironment: typeof WithEnvironment = async (...args) => (await reading()).withEnvironment(...args);

export const cloneEnvironment: typeof CloneEnvironment = async (...args) => (await writing()).cloneEnvironment(...args);
export const createEnvironment: typeof CreateEnvironment = async (...args) =>
  (await writing()).createEnvironment(...args);
export const encryptEnvironment: typeof EncryptEnvironment = async (...args) =>
  (await writing()).encryptEnvironment(...args);
export const readEnvironment: typeof ReadEnvironment = async (...args) => (await writing()).readEnvironment(...args);
export const removeEnvironment: typeof RemoveEnvironment = async (...args) =>
  (await writing()).removeEnvironment(...args);
export const setEnvironmentValue: typeof SetEnvironmentValue = async (...args) =>
  (await writing()).setEnvironmentValue(...args);

export const addEnvironmentRecipients: typeof AddEnvironmentRecipients = async (...args) =>
  (await recipients()).addEnvironmentRecipients(...args);
export const listEnvironmentRecipients: typeof ListEnvironmentRecipients = async (...args) =>
  (await recipients()).listEnvironmentRecipients(...args);
export const removeEnvironmentRecipients: typeof RemoveEnvironmentRecipients = async (...args) =>
  (await recipients()).removeEnvironmentRecipients(...args);

export const getEnvironmentTags: typeof GetEnvironmentTags = async (...args) =>
  (await history()).getEnvironmentTags(...args);
export const listRevisions: typeof ListRevisions = async (...args) => (await history()).listRevisions(...args);
export const listRevisionTags: typeof ListRevisionTags = async (...args) => (await history()).listRevisionTags(...args);
export const removeRevisionTag: typeof RemoveRevisionTag = async (...args) =>
  (await history()).removeRevisionTag(...args);
export const renameEnvironmentTag: typeof RenameEnvironmentTag = async (...args) =>
  (await history()).renameEnvironmentTag(...args);
export const retractRevision: typeof RetractRevision = async (...args) => (await history()).retractRevision(...args);
export const rollBackEnvironment: typeof RollBackEnvironment = async (...args) =>
  (await history()).rollBackEnvironment(...args);
export const setEnvironmentTag: typeof SetEnvironmentTag = async (...args) =>
  (await history()).setEnvironmentTag(...args);
export const tagRevision: typeof TagRevision = async (...args) => (await history()).tagRevision(...args);

export const addStackEnvironments: typeof AddStackEnvironments = async (...args) =>
  (await imports()).addStackEnvironments(...args);
export const listStackEnvironments: typeof ListStackEnvironments = async (...args) =>
  (await imports()).listStackEnvironments(...args);
export const moveConfigToEnvironment: typeof MoveConfigToEnvironment = async (...args) =>
  (await imports()).moveConfigToEnvironment(...args);
export const removeStackEnvironment: typeof RemoveStackEnvironment = async (...args) =>
  (await imports()).removeStackEnvironment(...args);
