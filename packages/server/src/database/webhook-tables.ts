export interface WebhookRow {
  id: string;
  organization: string;
  /** Null for a webhook of the whole organization, and once its stack has been removed. */
  stack_id: string | null;
  /** Where the name is unique: the stack's ID, or empty for the organization. */
  scope: string;
  name: string;
  is_active: number;
  /** JSON: the display name, the format and the filters. */
  settings: string;
  /** The URL and the secret, encrypted by the webhook's key. A chat service's URL is a credential too. */
  target: string;
  /** The webhook's key, wrapped like a stack's. */
  data_key: string;
  master_key: string;
}

export interface DeliveryRow {
  /** Sorts by time, and is the same in every attempt. */
  id: string;
  webhook_id: string;
  /** JSON. */
  event: string;
  /** How many attempts have begun. */
  attempts: number;
  /** When the next attempt may begin, by the database's clock. Null once there will be none. */
  due: number | null;
  /** JSON: the request and the answer of the latest attempt that has ended. */
  exchange: string | null;
}

export interface WebhookTables {
  webhooks: WebhookRow;
  webhook_deliveries: DeliveryRow;
}

export const WEBHOOK_KEYS: { readonly [Name in keyof WebhookTables]: readonly ["id"] } = {
  webhooks: ["id"],
  webhook_deliveries: ["id"],
};
