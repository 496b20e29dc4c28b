import { describe, hasKnownFormat, limitsInWords, typeInWords } from "./_describe.ts";
import { branchesOf, either, fieldOf, type Shape, type ShapeType } from "./_shape.ts";

/** The part of JSON Schema that every surface takes. */
export interface PlainSchema {
  /** The value's one type. */
  type: "string" | "number" | "integer" | "boolean" | "array" | "object";
  /** The user's description, then the limits that have no keyword here. */
  description?: string;
  /** An object's fields. */
  properties?: Record<string, PlainSchema>;
  /** The fields that must be present. */
  required?: string[];
  /** An array's items. */
  items?: PlainSchema;
}

/** What a surface takes beyond {@linkcode PlainSchema}. */
export interface Dialect {
  keywords?: readonly ("enum" | "default" | "pattern" | "nullable")[];
  /** Writes a value that has no one type, if the surface has a way. `depth` is 1 for the tool's own arguments. */
  mixed?(shape: Shape, depth: number, write: (branch: Shape) => PlainSchema): object | undefined;
}

/** Writes a shape with only the keywords that a surface takes, and puts the other limits in words. */
export function toPlainSchema(shape: Shape, dialect: Dialect = {}, path: string[] = []): PlainSchema {
  const write = (part: Shape, ...keys: string[]) => toPlainSchema(part, dialect, [...path, ...keys]);
  if (path.length === 0) checkNamedFields(shape);
  const type = typeOf(shape);
  if (!type) {
    const schema = dialect.mixed?.(shape, path.length, write);
    if (schema) return schema as PlainSchema;
    throw new Error(`"${path.join(".")}" must have one type here, but is ${typeInWords(shape)}`);
  }

  const carried = (dialect.keywords ?? []).filter((keyword) => {
    if (keyword === "enum" && type === "boolean" || keyword === "pattern" && hasKnownFormat(shape)) return false;
    return shape[keyword] !== undefined;
  });
  const isLossy = shape.branches || shape.tuple || shape.values || shape.recursive;
  const notes = [...isLossy ? [typeInWords(shape)] : [], ...limitsInWords(shape, carried)];
  const schema: PlainSchema = { type, ...describe(shape.description, notes) };
  for (const keyword of carried) Object.assign(schema, { [keyword]: structuredClone(shape[keyword]) });

  const branches = branchesOf(shape);
  if (type === "array") {
    const items = branches.flatMap(({ tuple = [], items }) => items ? [...tuple, items] : tuple);
    schema.items = write(items.length > 0 ? either(items) : {}, "items");
  }
  if (type === "object") {
    const names = [...new Set(branches.flatMap(({ fields }) => [...fields?.keys() ?? []]))];
    schema.properties = Object.fromEntries(names.map((name) => [name, write(fieldOf(shape, name)!, name)]));
    const takesNull = dialect.keywords?.includes("nullable");
    const required = names.filter((name) => branches.every((branch) => isRequired(branch, name, takesNull)));
    if (required.length > 0) schema.required = required;
  }
  return schema;
}

/** The one type of a shape's values, if they have one. */
export function typeOf({ type, branches }: Shape): ShapeType | undefined {
  if (!branches) return type;
  const types = new Set(branches.map((branch) => branch.type));
  if (types.has("number")) types.delete("integer");
  return types.size === 1 ? [...types][0] : undefined;
}

/** Whether the model must send a field. Where it cannot send null, it leaves a nullable field out instead. */
export function isRequired({ required, fields }: Shape, name: string, takesNull = false): boolean {
  return (required?.includes(name) ?? false) && (takesNull || !fields?.get(name)?.nullable);
}

/** Throws for an input that is a record, since only Converse can declare arguments that have no names. */
export function checkNamedFields({ fields, values }: Shape): void {
  if (values && !fields) throw new Error("input is a record; put it in a field of an object");
}

/** Throws unless Converse takes `name` as a tool's name. */
export function checkModelName(name: string): void {
  if (!/^[\w-]+$/.test(name)) throw new Error(`the name "${name}" may have only letters, digits, "_" and "-"`);
  if (name.length > 64) throw new Error(`the name "${name}" has ${name.length} characters, and the limit is 64`);
}
