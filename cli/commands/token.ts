import { type Command, Option } from "commander";
import type { Permit, Role, TokenTerms, TokenView } from "../../operations/access/shapes.ts";
import type { Cli } from "../cli.ts";
import { reasonOption } from "../client/action.ts";
import { Api } from "../client/api.ts";
import { type Paging, paged, printPage } from "../client/listing.ts";
import { listed, repeated } from "../client/values.ts";
import { type Columns, tableOf, when } from "../client/views.ts";

const ROLES: Role[] = ["viewer", "runner", "operator", "deployer", "admin", "sender"];

interface Creating {
  role: Role;
  owner?: string;
  in?: string[];
  folder?: string[];
  event?: string[];
  expiresIn?: string;
  reason?: string;
}

const TERMS_COLUMNS: Columns<TokenTerms> = {
  Token: ({ name }) => name,
  Role: ({ role }) => role,
  Owner: ({ owner }) => owner,
  Projects: ({ projects }) => projects?.join(", ") ?? "all",
  Folders: ({ folders }) => folders?.join(", ") ?? "all",
  Events: ({ events }) => events?.join(", ") ?? "all",
  Expires: ({ expiresAt }) => when(expiresAt),
};
const PERMIT_COLUMNS: Columns<Permit> = {
  Role: ({ role }) => role,
  Project: ({ projects }) => projects?.join(", ") ?? "all",
  Folder: ({ folders }) => folders?.join(", ") ?? "",
  Plan: ({ plans }) => plans?.join(", ") ?? "",
  Task: ({ tasks }) => tasks?.join(", ") ?? "",
};
const COLUMNS: Columns<TokenView> = { ...TERMS_COLUMNS, Revoked: ({ revokedAt }) => when(revokedAt) };

export function define(command: Command, cli: Cli): void {
  command
    .command("create <name>")
    .description("make a token, and print its secret alone on stdout")
    .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
    .option("--owner <owner>", "whose tasks --mine finds (default: its name)")
    .option("--in <project>", "limit it to this project; repeatable", listed)
    .option("--folder <folder>", "limit it to this folder of definitions/; repeatable", repeated)
    .option("--event <event>", "the only events it may send; repeatable. A sender needs them", listed)
    .option("--expires-in <duration>", 'such as "90d" (default: never)')
    .addOption(reasonOption())
    .action(async (name: string, { in: projects, folder: folders, event: events, ...rest }: Creating) => {
      // `--project` names a folder. Taken for a limit, it would leave the token with none.
      if (!projects && command.optsWithGlobals().project)
        cli.warn("The token is for all projects: --in limits it, and --project does not.");
      const token = await new Api(cli).call("POST /v1/tokens", { body: { name, projects, folders, events, ...rest } });
      cli.print(token, () => token.secret);
      cli.warn(`Token "${token.name}" is made. Its secret cannot be shown again.`);
    });
  paged(command.command("list").description("list tokens")).action(async (paging: Paging) =>
    printPage(cli, await new Api(cli).list("GET /v1/tokens", {}, paging), COLUMNS),
  );
  command
    .command("revoke <name>")
    .description("make a token stop working")
    .addOption(reasonOption())
    .action(async (of: string, query: { reason?: string }) => {
      const token = await new Api(cli).call("DELETE /v1/tokens/{name}", { of, query });
      cli.print(token, () => tableOf([token], COLUMNS));
    });
  command
    .command("show")
    .description("say what the token or the session in use may do")
    .action(async () => {
      const me = await new Api(cli).call("GET /v1/me");
      const rows = me.permits.map((permit) => ({ ...me, ...permit }));
      const groups = me.groups.join(", ") || "none";
      const ofPerson = [`${me.name}, until ${when(me.expiresAt)}. Groups: ${groups}.`];
      cli.print(me, () =>
        me.kind === "token"
          ? tableOf(rows, TERMS_COLUMNS)
          : ofPerson.concat(rows.length > 0 ? tableOf(me.permits, PERMIT_COLUMNS) : "You have no grant."),
      );
    });
}
