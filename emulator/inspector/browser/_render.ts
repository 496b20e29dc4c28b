import type { DomDocument, DomElement, DomEvent } from "./_dom.ts";

declare const document: DomDocument;

/** Attributes, `on…` handlers, a `style`, a `value`, and the `key` that tells an element from its siblings. */
export type Props = Record<string, string | undefined | ((event: DomEvent) => void)>;

/** What an element should be. It holds either text or other elements, so no text is ever parsed. */
export interface View {
  tag: string;
  key: string;
  props: Props;
  content: string | View[];
  element?: DomElement;
}

export type Child = View | false | undefined | "";

/** A view. `selector` is a tag with its classes, as in `span.status`. */
export function h(selector: string, content: string | Child[] = "", { key = "", ...props }: Props = {}): View {
  const [tag, ...classes] = selector.split(".");
  return {
    tag: tag!,
    key: `${selector} ${key}`,
    props: { class: classes.join(" ") || undefined, ...props },
    content: typeof content === "string" ? content : content.filter((child): child is View => Boolean(child)),
  };
}

/** Changes only what differs, so that focus, selection and scrolling outlast an update. */
export function renderChildren(parent: DomElement, before: View[], after: View[]): void {
  const spare = new Map<string, View[]>();
  for (const view of before) if (!spare.get(view.key)?.push(view)) spare.set(view.key, [view]);
  const matches = after.map(({ key }) => spare.get(key)?.shift());
  for (const view of [...spare.values()].flat()) view.element!.remove();

  let next = parent.firstElementChild;
  for (const [index, view] of after.entries()) {
    const element = renderElement(matches[index], view);
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

export function renderElement(before: View | undefined, after: View): DomElement {
  const element = after.element = before?.element ?? document.createElement(after.tag);
  const { content, props } = after;
  const old = before?.content ?? "";
  if (typeof content !== "string") {
    if (typeof old === "string") element.textContent = "";
    renderChildren(element, typeof old === "string" ? [] : old, content);
  } else if (content !== old) element.textContent = content;

  for (const name of Object.keys({ ...before?.props, ...props })) {
    const value = props[name];
    if (value === before?.props[name]) continue;
    if (typeof value === "function" || name === "value") Object.assign(element, { [name]: value });
    else if (value === undefined) element.removeAttribute(name);
    // The page's policy forbids the style attribute, and allows the style object.
    else if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  return element;
}
