import { execa } from "execa";
import { programPath } from "./programs.ts";

/** Writes a `.pem` and a `.key` for each of two authorities, `ca` and `stranger`, and for the `server` and `client` of `ca`. */
export async function issueCertificates(folder: string, host: string): Promise<void> {
  const issue = (name, ...more) =>
    execa(
      programPath("openssl"),
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", `/CN=${name}`, "-keyout", `${name}.key`]
        .concat("-out", `${name}.pem`)
        .concat(more),
      { cwd: folder },
    );
  await Promise.all([issue("ca"), issue("stranger")]);
  const leaf = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"];
  await Promise.all(["server", "client"].map((name) => issue(name, ...leaf, "-addext", `subjectAltName=DNS:${host}`)));
}
