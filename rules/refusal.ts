export type RefusalKind = "not-found" | "invalid" | "conflict" | "forbidden" | "too-large" | "unavailable" | "busy";

/** A request that cannot be met. It changes nothing, and is shown as a cause and a fix, never as a stack. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly kind: RefusalKind;
  readonly fix: string | undefined;
  /** The path of the offending value in the request, such as `payload.uri`. */
  readonly field: string | undefined;

  constructor(kind: RefusalKind, message: string, details: { fix?: string; field?: string } = {}) {
    super(message);
    this.kind = kind;
    this.fix = details.fix;
    this.field = details.field;
  }
}
