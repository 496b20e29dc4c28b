import { isRecord } from "../commons/_is_record.ts";
import { fieldOf, itemOf, type Shape } from "../tool/_shape.ts";

/** Copies `value`, with null for each required, nullable field that is absent. No Lambda surface can declare null. */
export function withNulls(value: unknown, shape: Shape | undefined): unknown {
  if (!shape) return value;
  if (Array.isArray(value)) return value.map((item, index) => withNulls(item, itemOf(shape, index)));
  if (!isRecord(value)) return value;

  const object = branchFor(value, shape);
  const copy: Record<string, unknown> = {};
  for (const name of Object.keys(value)) {
    if (name !== "__proto__") copy[name] = withNulls(value[name], fieldOf(object, name));
  }
  for (const name of object.required ?? []) {
    if (!Object.hasOwn(copy, name) && object.fields?.get(name)?.nullable) copy[name] = null;
  }
  return copy;
}

/** The branch of a union that the value's tag picks, or else the whole shape. */
function branchFor(value: Record<string, unknown>, shape: Shape): Shape {
  const matches = shape.branches?.filter(({ fields }) =>
    fields && [...fields].every(([name, field]) => field.enum?.length !== 1 || field.enum[0] === value[name])
  );
  return matches?.length === 1 ? matches[0]! : shape;
}
