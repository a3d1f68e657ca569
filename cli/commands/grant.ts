import { type Command, Option } from "commander";
import { placeInWords } from "../../api/grant-words.ts";
import { type GrantRequest, type GrantView, grantRequest } from "../../operations/access/shapes.ts";
import type { Cli } from "../cli.ts";
import { reasonOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { type Columns, tableOf, when } from "../client/views.ts";

type Given = Omit<GrantRequest, "project"> & { in?: string };

const COLUMNS: Columns<GrantView> = {
  Id: ({ id }) => id,
  To: ({ person, group }) => person ?? `group:${group}`,
  Role: ({ role }) => role,
  On: placeInWords,
  By: ({ createdBy }) => createdBy,
  Since: ({ createdAt }) => when(createdAt),
};

export function define(command: Command, cli: Cli): void {
  const roles = grantRequest.shape.role.options;
  command
    .command("create")
    .description("give a role to a person or a group")
    .option("--person <name>", "usually their email address")
    .option("--group <group>", "one of the provider's groups")
    .addOption(new Option("--role <role>", "what they may do").choices(roles).makeOptionMandatory())
    .option("--everywhere", "in every project")
    .option("--in <project>", "in this project")
    .option("--folder <folder>", "only on this folder of its definitions/")
    .option("--plan <plan>", "only on this plan's tasks")
    .option("--task <task>", "only on this task")
    .addOption(reasonOption())
    .action(async ({ in: project, ...rest }: Given) => {
      const grant = await new Api(cli).call("POST /v1/grants", { body: { ...rest, project } });
      cli.print(grant, () => tableOf([grant], COLUMNS));
    });
  paged(command.command("list").description("list grants"))
    .option("--person <name>", "those given to this person, and not to their groups")
    .option("--group <group>", "those given to this group")
    .option("--in <project>", "those that hold in this project")
    .action(async ({ person, group, in: project, ...paging }: Paging & Omit<Given, "role">) =>
      printPage(cli, await new Api(cli, project).list("GET /v1/grants", { query: { person, group } }, paging), COLUMNS),
    );
  command
    .command("revoke <id>")
    .description("take a grant away")
    .addOption(reasonOption())
    .action(async (of: string, query: { reason?: string }) => {
      const grant = await new Api(cli).call("DELETE /v1/grants/{id}", { of, query });
      cli.print(grant, () => tableOf([grant], COLUMNS));
    });
}
