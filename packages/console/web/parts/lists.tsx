// Answers that have yet to come, and lists that are too long to draw at once.
import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { LoaderCircle } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Pages } from "../client.js";
import { Notice } from "./basics.js";

export function Loaded<Data>({
  query: { data, error },
  children,
}: {
  query: { data: Data | undefined; error: Error | null };
  children: (data: Data) => ReactNode;
}): ReactNode {
  if (data === undefined && !error)
    return (
      <p className="empty loading" role="status">
        <LoaderCircle className="spin" /> Loading
      </p>
    );
  return (
    <>
      {error && (
        <Notice tone="bad" title={data === undefined ? "This cannot be shown" : "This may be out of date"}>
          <p className="lines">{error.message}</p>
        </Notice>
      )}
      {data !== undefined && children(data)}
    </>
  );
}

function More({
  shown,
  total,
  isBusy,
  onMore,
}: {
  shown: number;
  total?: number | undefined;
  isBusy?: boolean;
  onMore: () => void;
}): ReactNode {
  return (
    <div className="more">
      <span className="dim">
        {total === undefined
          ? `The first ${shown.toLocaleString("en")}`
          : `${shown.toLocaleString("en")} of ${total.toLocaleString("en")}`}
      </span>
      <button type="button" aria-busy={isBusy} onClick={onMore}>
        Show more
      </button>
    </div>
  );
}

/** A list that the server gives in pages. */
export function Paged<Answer, Item>({
  query,
  read,
  children,
}: {
  query: Pages<Answer>;
  read: (page: Answer) => { items: readonly Item[]; total?: number | undefined };
  children: (items: Item[], first: Answer) => ReactNode;
}): ReactNode {
  return (
    <Loaded query={query}>
      {(pages) => {
        const items = pages.flatMap((page) => read(page).items);
        const first = pages[0] as Answer;
        return (
          <>
            {children(items, first)}
            {query.hasNextPage && (
              <More
                shown={items.length}
                total={read(first).total}
                isBusy={query.isFetching}
                onMore={() => query.fetchNextPage()}
              />
            )}
          </>
        );
      }}
    </Loaded>
  );
}

/** A list that is all here, of which the first part is drawn. */
export function Limited<Item>({
  items,
  first = 50,
  children,
}: {
  items: readonly Item[];
  first?: number;
  children: (items: readonly Item[]) => ReactNode;
}): ReactNode {
  const [count, setCount] = useState(first);
  return (
    <>
      {children(items.slice(0, count))}
      {items.length > count && <More shown={count} total={items.length} onMore={() => setCount(count * 5)} />}
    </>
  );
}

/** Draws only the rows near the screen. The page scrolls as if all were there. */
export function Windowed<Item>({
  label,
  items,
  height,
  keyOf,
  children,
}: {
  label: string;
  items: readonly Item[];
  height: number;
  keyOf: (item: Item) => string | number;
  children: (item: Item) => ReactNode;
}): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop(Math.round((list.current?.getBoundingClientRect().top ?? 0) + scrollY)));
  const rows = useWindowVirtualizer({
    count: items.length,
    estimateSize: () => height,
    overscan: 10,
    scrollMargin: top,
    useFlushSync: false,
  });
  return (
    <ul ref={list} className="windowed" aria-label={label} style={{ height: rows.getTotalSize() }}>
      {rows.getVirtualItems().map(({ index, start }) => (
        <li
          key={`${keyOf(items[index] as Item)} ${index}`}
          ref={rows.measureElement}
          data-index={index}
          aria-setsize={items.length}
          aria-posinset={index + 1}
          style={{ transform: `translateY(${start - top}px)` }}
        >
          {children(items[index] as Item)}
        </li>
      ))}
    </ul>
  );
}
