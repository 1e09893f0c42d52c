/** Returns an item that must be there. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`there is no item ${index}`);
  return item;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Returns the first of the items whose ranks, compared in order, are the greatest. */
export function best<T>(items: readonly T[], ranks: (item: T) => number[]): T | undefined {
  const isAbove = (a: number[], b: number[]) => {
    const place = a.findIndex((rank, i) => rank !== b[i]);
    return place >= 0 && at(a, place) > at(b, place);
  };
  return items.reduce<T | undefined>(
    (top, item) => (top === undefined || isAbove(ranks(item), ranks(top)) ? item : top),
    undefined,
  );
}

/** Returns a function that works out each result once. */
export function cached<K, V>(compute: (key: K) => V): (key: K) => V {
  const results = new Map<K, V>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as V;
  };
}
