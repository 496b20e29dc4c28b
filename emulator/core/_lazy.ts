/** Calls `load` on first use only. Even a cached `import()` costs as much as a whole model call. */
export function lazy<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => loaded ??= load();
}
