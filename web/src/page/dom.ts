/** Builds the page's content. Text becomes text nodes, and is never parsed as markup. */

export type Content = Node | string;

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

export const part = (id: string) => byId(id, HTMLElement);

export function fill(id: string, ...content: Content[]): void {
  part(id).replaceChildren(...content);
}

export function tag<K extends keyof HTMLElementTagNameMap>(name: K, ...content: Content[]) {
  const element = document.createElement(name);
  element.append(...content);
  return element;
}

export function withAttributes<T extends Element>(element: T, attributes: Record<string, string>) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Shows each character that would hide or reorder text. Joiners stay, since scripts need them. */
export function visible(text: string): string {
  return text.replace(/(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\ufffd");
}

/** Returns someone else's text, whose direction cannot affect ours. */
export function theirs(text: string): HTMLElement {
  return tag("bdi", visible(text));
}

export function strong(text: string): HTMLElement {
  return tag("strong", theirs(text));
}

/** Returns the content for a phrase such as "a, b and c". */
export function series(items: Content[], last: string): Content[] {
  return items.flatMap((item, i) => (i ? [i === items.length - 1 ? last : ", ", item] : [item]));
}

export function counted(count: number, one: string, many: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
