import { existsSync } from "node:fs";
import { extname } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { secureHeaders } from "hono/secure-headers";
import { problem } from "./problems.ts";

/** Serves the console's build. Any path that is no file is one of its pages. */
export function consoleFiles(folder: string): Hono {
  const app = new Hono();
  if (!existsSync(folder))
    return app.get("/", () => problem(404, "The console is not built.", { fix: "npm run build" }));
  const [self, none] = [["'self'"], ["'none'"]];
  const page = serveStatic({ root: folder, path: "index.html" });
  return app.get(
    "*",
    secureHeaders({
      strictTransportSecurity: false,
      contentSecurityPolicy: {
        defaultSrc: self,
        imgSrc: [...self, "data:"],
        baseUri: none,
        objectSrc: none,
        formAction: self,
        frameAncestors: none,
      },
    }),
    compress(),
    (context, next) => {
      // The names of the bundler's assets change with their content.
      context.header("cache-control", isAsset(context.req.path) ? "max-age=31536000, immutable" : "no-cache");
      return next();
    },
    serveStatic({ root: folder }),
    (context, next) => (isAsset(context.req.path) ? next() : page(context, next)),
  );
}

function isAsset(path: string): boolean {
  return path.startsWith("/assets/") && extname(path) !== "";
}
