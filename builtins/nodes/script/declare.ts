import { z } from "zod";
import {
  type Argument,
  type Arguments,
  argumentsSchema,
  type Computed,
  type ContextOf,
  computedSchema,
  defineNodeKind,
  type Edges,
  envNameSchema,
  type Join,
  type Json,
  type NodeContext,
  type NodeHandle,
  type NodeKind,
  type NodeOptions,
  type NodeSignature,
  type NoEdges,
  optionalEnvNameSchema,
  outputSchema,
  sourceOfOptions,
} from "../../../extend.ts";

export interface ScriptSettings<Context = NodeContext, Output = unknown> {
  /** The script itself. It is fixed text: values reach it through `args` and `env`. */
  script?: string;
  /** Relative to the declaring file. */
  file?: string;
  args?: Computed<readonly Argument[], Context>;
  env?: Computed<Arguments, Context>;
  /** For each variable of the script, the worker's variable that holds its secret value. */
  secrets?: Record<string, string>;
  /** More of the worker's variables to pass on, which are not secret. */
  inheritEnv?: string[];
  /** Relative to the declaring file, whose folder is the default. */
  cwd?: string;
  /** The program to use in place of `bash` or `python3`. */
  interpreter?: string;
  /** Checks and types the JSON that the script writes to the file `$TIDEGATE_OUTPUT`. */
  output?: z.ZodType<Output>;
}

export type ScriptMethod<Params> = <Output = Json | undefined, After extends Edges = NoEdges, J extends Join = "all">(
  name: string,
  options: NodeOptions<After, J> &
    ScriptSettings<ContextOf<After, J, Params>, Output> &
    ({ script: string; file?: never } | { file: string; script?: never }),
) => NodeHandle<Output>;

const scriptVariable = z.string().regex(/^[a-z_]\w*$/i, "is not the name of an environment variable.");

/** Takes off the indentation that a script has from the code around it, which Python would refuse. */
function dedented(script: string): string {
  const lines = script
    .replace(/^\s*\n/, "")
    .trimEnd()
    .split(/\r?\n/);
  const indents = lines.filter((line) => line.trim()).map((line) => line.search(/\S/));
  const indent = Math.min(...indents);
  return lines.map((line) => line.slice(indent)).join("\n");
}

export interface ScriptSignature extends NodeSignature {
  method: ScriptMethod<this["params"]>;
}

export type EnvironmentSettings = Pick<ScriptSettings, "env" | "secrets" | "inheritEnv">;

/** The options of any kind that starts a program. */
export const environmentOptions = {
  env: argumentsSchema.optional(),
  secrets: z.record(scriptVariable, envNameSchema).optional(),
  inheritEnv: z.array(optionalEnvNameSchema).optional(),
};

function scriptKind(name: string, runner: "runShell" | "runPython"): NodeKind<ScriptSettings, ScriptSignature> {
  return defineNodeKind({
    name,
    options: z.strictObject({
      script: z
        .string("is not text. A script is fixed: pass values to it through args or env.")
        .max(30_000, "is over 30,000 characters. Put the script in a file.")
        .transform(dedented)
        .optional(),
      file: z.string().min(1).optional(),
      args: computedSchema(z.array(z.custom<Argument>()), "a list").optional(),
      ...environmentOptions,
      cwd: z.string().min(1).optional(),
      interpreter: z.string().min(1).optional(),
      output: outputSchema.optional(),
    }),
    source({ script, output: _output, ...options }, context) {
      if (!script === !options.file) context.fault("give either script or file.");
      const text = options.file ? context.readFile(options.file) : script;
      if (name === "shell" && text?.includes("\r\n")) {
        context.fault(`${options.file} has Windows line endings, which bash takes as text. Save it with LF.`);
      }
      return [sourceOfOptions(options, context).replace(/^(?=.)/gm, "# "), text].filter(Boolean).join("\n");
    },
    load: async () => ({ run: (await import("./run.ts"))[runner] }),
  });
}

export const shellKind = scriptKind("shell", "runShell");
export const pythonKind = scriptKind("python", "runPython");
