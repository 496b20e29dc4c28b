// The little of the DOM that the page uses. JSR refuses a reference to the `dom` library, since it changes globals.

export interface DomEvent {
  currentTarget: DomElement;
  preventDefault(): void;
}

export interface DomElement {
  textContent: string;
  value: string;
  style: { cssText: string };
  firstElementChild: DomElement | null;
  nextElementSibling: DomElement | null;
  focus(): void;
  remove(): void;
  insertBefore(child: DomElement, before: DomElement | null): void;
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
}

export interface DomDocument {
  hidden: boolean;
  createElement(tag: string): DomElement;
  getElementById(id: string): DomElement | null;
}

export interface DomHistory {
  replaceState(state: null, unused: "", url: string): void;
}
