import type { Page } from "../api.js";
import { type Query, ViewError } from "./source.js";

export const PAGE_SIZE = 50;

export function skipOf({ skip = "0" }: Query): number {
  if (/^\d{1,9}$/.test(skip)) return Number(skip);
  throw new ViewError(400, "Bad Request: skip has to be a whole number");
}

export function pageOf<Item>(all: readonly Item[], query: Query, size = PAGE_SIZE): Page<Item> {
  const skip = skipOf(query);
  return {
    items: all.slice(skip, skip + size),
    total: all.length,
    next: skip + size < all.length ? skip + size : undefined,
  };
}
