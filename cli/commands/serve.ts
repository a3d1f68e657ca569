import type { Command } from "commander";
import { wholeNumber } from "../arguments.ts";
import type { Cli } from "../cli.ts";
import { servicesFromEnvironment, untilSignalled } from "../production.ts";

export function define(command: Command, cli: Cli): void {
  command
    .option("--port <number>", "the port; 0 takes any free one", wholeNumber(0, 65_535), 7400)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .action(async ({ port, host }: { port: number; host: string }) => {
      const { signInSettings } = await import("../../operations/access/sign-in/settings.ts");
      const signIn = signInSettings(process.env);
      const [services, { startApi }] = await Promise.all([
        servicesFromEnvironment("server"),
        import("../../api/server.ts"),
      ]);
      const adminToken = process.env.TIDEGATE_TOKEN?.trim() || undefined;
      const temporalUiUrl = process.env.TIDEGATE_TEMPORAL_UI_URL || undefined;
      const signalled = untilSignalled();
      // To Node, an empty host is every address.
      const api = await startApi(services, { port, host: host || undefined, adminToken, temporalUiUrl, signIn });
      services.log("info", "The API is listening.", { url: api.url });
      if (signIn) services.log("info", "People can sign in.", { issuer: signIn.issuer.href, at: signIn.origin });
      if (!adminToken) services.log("info", "TIDEGATE_TOKEN is not set, so only stored tokens are accepted.");
      if (cli.json) cli.printItem({ url: api.url }, String);

      await signalled;
      await api.close();
      await services.close();
      services.log("info", "The API has stopped.");
    });
}
