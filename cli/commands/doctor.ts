import type { Command } from "commander";
import colors from "picocolors";
import type { Cli } from "../cli.ts";
import { table } from "../text.ts";

const COLORS = { ok: colors.green, warning: colors.yellow, failed: colors.red };

export function define(command: Command, cli: Cli): void {
  command
    .option("--repair", "register search attributes, and make Temporal's Schedules match what is deployed", false)
    .action(async ({ repair }: { repair: boolean }) => {
      const { diagnose } = await import("../../operations/maintenance/doctor.ts");
      const { checkProject } = await import("../project-checks.ts");
      const checks = [...(await diagnose(process.env, repair)), ...(await checkProject(cli.project))];
      const ok = checks.every(({ status }) => status !== "failed");
      if (!ok) process.exitCode = 1;
      cli.print({ ok, checks }, () =>
        table(
          [],
          checks.flatMap(({ name, status, detail, fix }) => [
            [COLORS[status](status), name, detail],
            ...(fix ? [["", "", fix]] : []),
          ]),
        ),
      );
    });
}
