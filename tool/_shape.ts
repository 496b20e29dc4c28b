import { isRecord } from "../commons/_is_record.ts";
import type { JsonValue } from "../commons/json_value.ts";

export type ShapeType = "string" | "number" | "integer" | "boolean" | "array" | "object";

/** The keywords that a shape takes over as they are. */
interface Annotations {
  description?: string;
  default?: JsonValue;
  enum?: JsonValue[];
  required?: string[];
  [keyword: string]: unknown;
}

/** JSON Schema, draft 2020-12. */
export interface JsonSchema extends Annotations {
  $ref?: string;
  type?: string | string[];
  const?: JsonValue;
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  propertyNames?: JsonSchema;
  items?: JsonSchema | boolean;
  prefixItems?: JsonSchema[];
}

/**
 * A schema in one spelling, whichever library wrote it: references inlined, intersections merged, unions flat, and
 * null as a flag. It guides reading and describing; only the user's own schema validates.
 */
export interface Shape extends Annotations {
  /** Absent for a union, and for a value that may be anything. */
  type?: ShapeType;
  branches?: Shape[];
  nullable?: boolean;
  fields?: Map<string, Shape>;
  /** The values of a record. */
  values?: Shape;
  items?: Shape;
  tuple?: Shape[];
  /** Set where a schema comes back to itself, and inlining stops. */
  recursive?: boolean;
}

// Inlining a reference at each use can multiply a schema's size.
const MAX_NODES = 20_000;

const NULL: Shape = { nullable: true, branches: [] };

/** Simplifies a JSON Schema. */
export function toShape(root: JsonSchema): Shape {
  let nodes = 0;
  const open = new Set<JsonSchema>([root]);

  function follow(ref: string): Shape {
    const target = resolveRef(root, ref);
    if (open.has(target)) {
      return { recursive: true, ...(typeof target.type === "string" && { type: target.type as ShapeType }) };
    }
    open.add(target);
    const shape = visit(target);
    open.delete(target);
    return shape;
  }

  function visit(schema: JsonSchema): Shape {
    if (++nodes > MAX_NODES) throw new Error(`input has over ${MAX_NODES} parts once its references are inlined`);
    const { $ref, allOf, anyOf, oneOf, type, properties, additionalProperties, items, prefixItems, ...rest } = schema;
    const { const: only, enum: listed, propertyNames, ...annotations } = rest;

    const own: Shape = annotations;
    if (properties) own.fields = new Map(Object.entries(properties).map(([name, field]) => [name, visit(field)]));
    if (isRecord(additionalProperties)) {
      // A record whose keys are an enum is an object with those fields.
      const keys = propertyNames && !own.fields?.size ? visit(propertyNames).enum : undefined;
      if (keys) own.fields = new Map(keys.map((key) => [String(key), visit(additionalProperties)]));
      else own.values = visit(additionalProperties);
    }
    if (isRecord(items)) own.items = visit(items);
    if (prefixItems) own.tuple = prefixItems.map(visit);

    const parts = (allOf ?? []).map(visit);
    const choices = only === undefined ? listed : [only];
    if (choices) parts.push(either(choices.map(literal)));
    else if (type) {
      parts.push(either([type].flat().map((name) => name === "null" ? NULL : { type: name as ShapeType })));
    }
    if ($ref) parts.push(follow($ref));
    if (anyOf ?? oneOf) parts.push(either((anyOf ?? oneOf)!.map(visit)));
    return [...parts, own].reduce(both);
  }

  return visit(root);
}

/** The part of `root` that a `$ref` points at. A `%` is literal, since zod and valibot do not percent-encode keys. */
export function resolveRef(root: JsonSchema, ref: string): JsonSchema {
  const [base, ...keys] = ref.split("/");
  let target: unknown = base === "#" ? root : undefined;
  for (const key of keys) target = (target as JsonSchema)?.[key.replaceAll("~1", "/").replaceAll("~0", "~")];
  if (!isRecord(target)) throw new Error(`input refers to "${ref}", which is not in the schema`);
  return target;
}

/** The alternatives of a union, or the shape itself. */
export function branchesOf(shape: Shape): Shape[] {
  return shape.branches ?? [shape];
}

/** The union of some shapes. Literals of one type become one enum, unless each has its own description. */
export function either(shapes: Shape[]): Shape {
  if (shapes.length === 1) return shapes[0]!;
  const distinct = new Map<unknown, Shape>();
  for (const branch of shapes.flatMap(branchesOf)) {
    const key = branch.enum
      ? `${branch.type} ${branch.description}`
      : isScalar(branch)
      ? JSON.stringify(branch)
      : branch;
    const known = distinct.get(key);
    if (known) branch.enum?.forEach((choice) => known.enum!.push(choice));
    else distinct.set(key, { ...branch, ...(branch.enum && { enum: [...branch.enum] }) });
  }
  const branches = [...distinct.values()];
  const union: Shape = branches.length === 1 ? branches[0]! : { branches };
  if (shapes.some((shape) => shape.nullable)) union.nullable = true;
  return union;
}

/** The shape of an object's field, or `undefined` if no branch declares it. */
export function fieldOf(shape: Shape, name: string): Shape | undefined {
  return collect(shape, (branch) => branch.fields?.get(name) ?? branch.values);
}

/** The shape of an array's item, or `undefined` if no branch declares it. */
export function itemOf(shape: Shape, index: number): Shape | undefined {
  return collect(shape, (branch) => branch.tuple?.[index] ?? branch.items);
}

function collect(shape: Shape, pick: (branch: Shape) => Shape | undefined): Shape | undefined {
  if (!shape.branches) return pick(shape);
  const found = shape.branches.map(pick).filter((part) => part !== undefined);
  return found.length > 0 ? either(found) : undefined;
}

function isScalar({ type }: Shape): boolean {
  return type !== "array" && type !== "object";
}

function literal(value: JsonValue): Shape {
  if (value === null) return NULL;
  return { type: Array.isArray(value) ? "array" : typeof value as ShapeType, enum: [value] };
}

function both(a: Shape, b: Shape): Shape {
  const shape = { ...a, ...b };
  if (a.fields && b.fields) {
    const fields = shape.fields = new Map(a.fields);
    for (const [name, field] of b.fields) fields.set(name, both(fields.get(name) ?? {}, field));
  }
  if (a.required && b.required) shape.required = [...new Set([...a.required, ...b.required])];
  if (shape.branches && shape.fields) {
    // An object and a union: each branch has the object's fields.
    const { branches, fields, required = [], type: _type, ...rest } = shape;
    return { ...rest, branches: branches.map((branch) => both({ type: "object", fields, required }, branch)) };
  }
  return shape;
}
