import { expect, test } from "vitest";
import { withoutSecrets } from "./written-secrets.ts";

test.each([
  'const dbPass = "§";',
  "login({ pwd: '§' })",
  'settings["apiKey"] = "§";',
  'const token = process.env.SHOP ?? "§";',
  'const dsn = "host=db password=§ user=me";',
  '"Server=db;Password=§;"',
  '"https://example.com/a?api_key=§&page=1"',
  "PGPASSWORD=§ psql postgres://me:§@db/x",
  'headers.set("Authorization", "Bearer §")',
  "-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----",
  '"https://hooks.slack.com/services/§"',
])("the secret in %s is taken out, and nothing else", (code) => {
  expect(withoutSecrets(code.replaceAll("§", "hunter22"))).toBe(code.replaceAll("§", "[redacted]"));
});

test.each([
  '# secrets: {"API_KEY":"MODEL_STORE_KEY"}',
  'PGPASSWORD="$SECRET" TOKEN=$1 psql',
  'connect(password=os.environ["SECRET"], token=token)',
  'const token = secret("SHOP"), bypass = "cache";',
  "// Bearer tokens expire.",
])("%s stays", (code) => {
  expect(withoutSecrets(code)).toBe(code);
});
