/** The start of `text`, no longer than `length` and ending on a whole character. */
export function cut(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}

/** `text`, or its start and `mark` when it is longer than `length`. */
export function shorten(text: string, length: number, mark = "…"): string {
  return text.length > length ? cut(text, length) + mark : text;
}
