// OpenSSH takes only the passwords of the system's accounts, so this server is the library's own.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import ssh2 from "ssh2";
import { expect, onTestFinished, test } from "vitest";
import { sessionOn, variableWith } from "../../../test/support/storage-stories.ts";
import { fingerprintOfKey } from "./host-keys.ts";
import { sftp } from "./storage.ts";

const PASSWORD = "p@ss/word";
const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
const ownKey = fingerprintOfKey(ssh2.utils.parseKey(key).getPublicSSH());

async function serverTaking(method) {
  const attempts = [];
  const server = new ssh2.Server({ hostKeys: [key] }, (client) => {
    client.on("error", () => undefined).on("session", (accept) => accept().on("sftp", (open) => open()));
    client.on("authentication", (attempt) => {
      attempts.push(attempt.method);
      const judge = (given) => (given === PASSWORD ? attempt.accept() : attempt.reject([method]));
      if (attempt.method !== method) attempt.reject([method]);
      else if (method === "password") judge(attempt.password);
      else attempt.prompt("Password: ", ([given]) => judge(given));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  function logIn(password, hostKey = ownKey) {
    const url = `sftp://me:${encodeURIComponent(password)}@127.0.0.1:${server.address().port}/inbox`;
    return sessionOn(sftp({ urlFrom: variableWith(url), hostKey }));
  }
  return { attempts, logIn };
}

test.each(["password", "keyboard-interactive"])("the URL's password is given by %s", async (method) => {
  const { logIn } = await serverTaking(method);
  expect((await logIn(PASSWORD)).locate("a.csv")).toMatch(/^sftp:\/\/127.0.0.1:\d+\/inbox\/a.csv$/);
  await expect(logIn("outdated")).rejects.toThrow("refused the credentials");
});

test("a server with another key hears no attempt to log in", async () => {
  const { attempts, logIn } = await serverTaking("password");
  await expect(logIn(PASSWORD, `SHA256:${"A".repeat(43)}`)).rejects.toThrow(ownKey);
  expect(attempts).toEqual([]);
});
