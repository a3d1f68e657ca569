// Arrays as PostgreSQL writes them: {1,NULL,"a b"}.

const ELEMENT = /"((?:[^"\\]|\\.)*)"|[^{},"\s][^{},"]*/gs;

export function arrayText(values: unknown[], textOf: (value: NonNullable<unknown>) => string): string {
  const elements = values.map((value) => {
    if (value === null || value === undefined) return "NULL";
    return Array.isArray(value) ? arrayText(value, textOf) : quoted(textOf(value));
  });
  return `{${elements}}`;
}

/** Changes each element that is not NULL. Text that is no array is left for the database to refuse. */
export function mapElements(array: string, change: (element: string) => string): string {
  // Bounds such as [0:1]= may come first.
  const start = array.indexOf("{");
  if (start < 0) return array;
  const changed = array.slice(start).replace(ELEMENT, (element, inner: string | undefined) => {
    if (element.trim().toUpperCase() === "NULL") return element;
    return quoted(change((inner ?? element.trim()).replace(/\\(.)/gs, "$1")));
  });
  return array.slice(0, start) + changed;
}

export function elementsOf(array: string): string[] {
  const elements: string[] = [];
  mapElements(array, (element) => {
    elements.push(element);
    return element;
  });
  return elements;
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
