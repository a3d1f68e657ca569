import { z } from "zod";
import {
  type Callback,
  type ContextOf,
  codeSchema,
  type Duration,
  defineNodeKind,
  delaySchema,
  type Edges,
  type Join,
  type Json,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  outputSchema,
} from "../../../extend.ts";

const DEFAULT_EVERY_MS = 30_000;
const DEFAULT_UNREACHABLE_MS = 3_600_000;

export interface JobFunctions<Context = NodeContext, Handle = unknown, Output = unknown> {
  /** Starts the job, and returns its handle: JSON, such as its id. `callback` is given with `callback: true`. */
  submit(context: Context & { callback?: Callback }): Handle | Promise<Handle>;
  /**
   * Gives `undefined` while the job runs, and then the node's output. `fail` says that the job has failed. Any other
   * error means that it could not be reached, and it is checked again.
   */
  check?(
    context: Context & { job: NoInfer<Handle>; fail(message: string): never },
  ): Output | undefined | Promise<Output | undefined>;
  /** Stops the job, when the node or its run times out or is terminated. It may be called twice. */
  cancel?(context: Context & { job: NoInfer<Handle> }): unknown;
  /** Lets the job end the wait itself, with a request to `callback.url`. */
  callback?: boolean;
  /** Checks and types the output, whether `check` or a callback gives it. */
  output?: z.ZodType<Output>;
}

export interface JobSettings extends JobFunctions {
  every: number;
  unreachableFor: number;
}

export type JobMethod<Params> = <Handle, Output = Json, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> &
    JobFunctions<ContextOf<After, J, Params>, Handle, Output> & {
      /** The pause before each check. Default: 30 seconds. */
      every?: Duration;
      /** The job is given up once every check has thrown for this long. Default: an hour. */
      unreachableFor?: Duration;
    },
) => NodeHandle<Output>;

export interface JobSignature extends NodeSignature {
  method: JobMethod<this["params"]>;
}

export const jobKind: NodeKind<JobSettings, JobSignature> = defineNodeKind({
  name: "job",
  options: z.strictObject({
    submit: codeSchema<JobFunctions["submit"]>(),
    check: codeSchema<NonNullable<JobFunctions["check"]>>().optional(),
    cancel: codeSchema<NonNullable<JobFunctions["cancel"]>>().optional(),
    callback: z.boolean().optional(),
    output: outputSchema.optional(),
    every: delaySchema.refine((ms) => ms !== 0, "must be longer than zero.").default(DEFAULT_EVERY_MS),
    unreachableFor: delaySchema.default(DEFAULT_UNREACHABLE_MS),
  }),
  check({ check, callback }, { fault }) {
    if (!check && !callback) fault("nothing would tell it that the job has ended. Give check, or callback: true.");
  },
  load: () => import("./run.ts"),
});
