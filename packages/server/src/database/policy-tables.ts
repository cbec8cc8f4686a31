/** One version of a policy pack. */
export interface PolicyPackRow {
  id: string;
  organization: string;
  name: string;
  /** Counts the pack's versions from 1. `tag` is the version that its author gave it. */
  version: number;
  tag: string;
  /** JSON: the display name and the policies. */
  details: string;
  /** Signs the links from which its archive is uploaded and downloaded. */
  link_key: string;
  /** The SHA-256 of its archive, once that has arrived. */
  checksum: string | null;
  /** 0 until its publisher says that the upload is complete. */
  is_published: number;
  created: number;
}

export interface PolicyGroupRow {
  id: string;
  organization: string;
  name: string;
}

export interface PolicyTables {
  policy_packs: PolicyPackRow;
  policy_archives: { pack_id: string; data: Uint8Array };
  policy_groups: PolicyGroupRow;
  /** `config` is JSON. A group has at most one version of a pack. */
  policy_group_packs: { group_id: string; pack_id: string; config: string };
  /** A stack with no row here is in the default group, and in no other. */
  policy_group_stacks: { group_id: string; stack_id: string; is_member: number };
}

export const POLICY_KEYS: { readonly [Name in keyof PolicyTables]: readonly (keyof PolicyTables[Name] & string)[] } = {
  policy_packs: ["id"],
  policy_archives: ["pack_id"],
  policy_groups: ["id"],
  policy_group_packs: ["group_id", "pack_id"],
  policy_group_stacks: ["group_id", "stack_id"],
};
