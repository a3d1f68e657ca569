// Where `deploy` sends a manifest: to TIDEGATE_URL, or else to DATABASE_URL, or else to the project's running `dev`.
import type { Deployed, DeployRequest } from "../operations/deploy/deploy.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Cli } from "./cli.ts";
import { findAddress, runningDev } from "./client/address.ts";
import { Api } from "./client/api.ts";

type Release = Pick<DeployRequest, "manifest" | "commit" | "dryRun" | "changeEnvironment">;

export interface DeployTarget {
  /** In words, without credentials. */
  name: string;
  deploy(release: Release): Promise<Deployed>;
}

export async function findDeployTarget(cli: Cli): Promise<DeployTarget> {
  const { TIDEGATE_URL, DATABASE_URL } = process.env;
  if (TIDEGATE_URL || !DATABASE_URL) return apiTarget(cli);

  const { describeDatabase, installationInWords } = await import("../operations/runtime/installation.ts");
  const database = await describeDatabase(DATABASE_URL);
  // If that is the running stack's own database, only the stack knows where its Temporal server is.
  if (database.id !== undefined && database.id === runningDev(cli.project)?.installation) return apiTarget(cli);
  return {
    name: installationInWords(database),
    async deploy(release: Release): Promise<Deployed> {
      const { deploy, previewUnmigrated } = await import("../operations/deploy/deploy.ts");
      const request = { ...release, actor: process.env.USER || process.env.USERNAME || "deploy", schedules: true };
      if (release.dryRun && database.needsMigration) return previewUnmigrated(DATABASE_URL, request);
      const { servicesFromEnvironment } = await import("./production.ts");
      const services = await servicesFromEnvironment("command");
      return deploy(services, request).finally(() => services.close());
    },
  };
}

function apiTarget(cli: Cli): DeployTarget {
  const address = findAddress(cli.project);
  if (!address) {
    throw new Refusal("invalid", "DATABASE_URL is not set.", {
      fix: "Set it, or set TIDEGATE_URL and TIDEGATE_TOKEN to deploy through the API.",
    });
  }
  const isDev = address.url === runningDev(cli.project)?.url;
  return {
    name: `${isDev ? "this project's `tidegate dev`" : "the API"} at ${address.url}`,
    deploy: ({ dryRun, ...release }) =>
      new Api(cli, undefined, address).call("POST /v1/deploys", { body: { ...release, preview: dryRun } }),
  };
}
