import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { issueCertificates } from "./support/certificates.ts";
import { connectionTo, query } from "./support/data-nodes.ts";
import { startMariaDb } from "./support/servers.ts";

const folder = mkdtempSync(join(tmpdir(), "tidegate-tls-"));
let socket: unknown;
let serverUrl: string;

beforeAll(async () => {
  await issueCertificates(folder, "database.test");
  // The server may run as another user.
  for (const path of [folder, join(folder, "server.key")]) chmodSync(path, 0o755);
  const server = await startMariaDb([`--ssl-cert=${folder}/server.pem`, `--ssl-key=${folder}/server.key`]);
  serverUrl = server.url;
  [[socket]] = await query(connectionTo(server.url), "select @@socket");
  return () => server.stop().then(() => rmSync(folder, { recursive: true }));
});

test.each([
  ["", /^TLS_/],
  ["?ssl-mode=PREFERRED", /^TLS_/],
  ["?ssl=false", /^$/],
  ["?ssl-mode=DISABLED", /^$/],
])("TLS is used when it is offered, unless the URL says not to: %j", async (options, cipher) => {
  const connection = connectionTo(serverUrl + options);
  // The second time, the session has been reset.
  for (const _ of [1, 2]) expect((await query(connection, "show status like 'Ssl_cipher'"))[0]?.[1]).toMatch(cipher);
});

/** In a process of its own, since Node.js reads its authorities once. The socket lets the URL name any host. */
async function cipherOf(host: string, authority: string) {
  const url = `mysql://root@${host}/test?ssl={}&socketPath=${socket}`;
  const program = `
    import { connectionTo, query } from ${JSON.stringify(join(import.meta.dirname, "support/data-nodes.ts"))};
    console.log(await query(connectionTo(process.argv[1]), "show status like 'Ssl_cipher'").catch(String));
    process.exit();`;
  const env = { NODE_EXTRA_CA_CERTS: join(folder, `${authority}.pem`) };
  return (await execa(process.execPath, ["--import=tsx", "--input-type=module", "--eval", program, url], { env }))
    .stdout;
}

test.each([
  ["database.test", "ca", "TLS_"],
  ["other.test", "ca", "does not match certificate"],
  ["database.test", "stranger", "unable to verify"],
])("ssl={} checks the host's name (%s) and the authority (%s)", async (host, authority, answer) => {
  expect(await cipherOf(host, authority)).toContain(answer);
});
